"""The desktop: menu, panel, dialogs, background tasks and map tools."""
