"""The add-on that gives another project's spiders this scheduler and these pipelines."""

from scrapy.settings import Settings

from crawler import settings as project
from crawler.declarations import Use, declarations_in

_COMPONENTS = (
    "DOWNLOAD_HANDLERS",
    "DOWNLOADER_MIDDLEWARES",
    "SPIDER_MIDDLEWARES",
    "ITEM_PIPELINES",
    "EXTENSIONS",
)
_CONSOLES = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}


class FocusAddon:
    """Gives a project this scheduler, these middlewares and these pipelines.

    Enable it with `ADDONS = {"crawler.addon.FocusAddon": 0}`. The project's own settings win over
    the polite defaults that come with it.
    """

    def update_settings(self, settings: Settings) -> None:
        """Add this project's components and defaults to `settings`. Scrapy calls this."""
        for name, declared in declarations_in(project).items():
            if name.startswith("FOCUS_") or Use.ADD_ON in declared.uses:
                settings.set(name, declared.default, "addon")
        # In the base dictionaries they outlast a `-s ITEM_PIPELINES=...`, which replaces the other.
        for name in _COMPONENTS:
            settings[f"{name}_BASE"].update(getattr(project, name), "addon")
        for switch, extension in _CONSOLES.items():
            if not settings.getbool(switch):  # or Scrapy spends a quarter second importing it
                settings["EXTENSIONS_BASE"].pop(extension, None)
