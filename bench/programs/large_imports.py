import importlib

for name in "pandas", "scipy.stats":
    importlib.import_module(name)
