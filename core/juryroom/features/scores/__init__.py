"""The score. `loading.load` makes a score sheet, and every figure on an agent comes from one."""
