"""A widget's life on the page: its views, its picture, and its end."""

from base64 import b64decode, b64encode
from typing import Any, ClassVar

import anywidget
import traitlets

from pandas_causalda.viz.explorer import assets, lifetime
from pandas_causalda.viz.explorer.snapshot import Snapshot

_UNNAMED_VIEW = ""
"""Stands for a view from when it is displayed until the page has drawn it."""


class Displayed(anywidget.AnyWidget):
    _esm = assets.script()
    _css = assets.stylesheet()

    opened: ClassVar[lifetime.Opened] = lifetime.Opened()

    _snapshot_key = traitlets.Unicode("").tag(sync=True)

    def __init__(self, key: lifetime.Key) -> None:
        super().__init__()
        self._key, self._snapshot = key, Snapshot()
        self.opened.add(self, key)
        self.on_msg(type(self)._on_message)

    def close(self) -> None:
        """Remove the widget from the page. One that nothing shows or holds closes by itself."""
        if self.comm is not None:
            lifetime.forget(self)
            self.layout.close()
        super().close()

    def _picture(self) -> tuple[bytes, dict[str, int]]:
        """A PNG, and its width."""
        raise NotImplementedError

    def _rename(self) -> None:
        """Called whenever the user's variables may have changed."""
        raise NotImplementedError

    def _on_message(self, content: Any, buffers: list[Any]) -> None:
        match content:
            case {"view": str(view), "shown": bool(shown)}:
                lifetime.note_view(self, view, shown=shown)
                lifetime.note_view(self, _UNNAMED_VIEW, shown=False)
                if shown:
                    self._rename()
            case {"snapshot": int(width)} if buffers and self._snapshot_key:
                self._snapshot.show(bytes(buffers[0]), width, update=True)

    def _ipython_display_(self, **kwargs: Any) -> None:
        """The widget and its picture, as two outputs."""
        from IPython.display import display

        data, metadata = Displayed._repr_mimebundle_(self)
        png, size = b64decode(data.pop("image/png")), metadata.pop("image/png")
        self._snapshot_key = self._snapshot.key
        lifetime.note_view(self, _UNNAMED_VIEW, shown=True)
        display(data, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]
        self._snapshot.show(png, size["width"])

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """With the picture, for front ends that run no widget."""
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        png, size = self._picture()
        return data | {"image/png": b64encode(png).decode()}, metadata | {"image/png": size}
