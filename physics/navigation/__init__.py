"""Where a character goes: routes, targets and detours."""
