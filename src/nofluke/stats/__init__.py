"""Pure statistics. docs/methods.md has the formulas."""
