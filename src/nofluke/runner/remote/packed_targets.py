"""A target as bytes, to be built again in another process.

Only its class and its options travel. Whatever `prepare` loads, the other process loads for itself.
"""

import importlib.machinery
import inspect
import pickle
import sys
from types import ModuleType

from nofluke.core.errors import RunStopped, describe
from nofluke.core.target import Target
from nofluke.targets.named_code import function_objects_of


def pack_target(target: Target) -> bytes:
    """The target's class and options, pickled. A function that cannot be imported there goes by value."""
    import cloudpickle

    for function in function_objects_of(target):
        module = inspect.getmodule(function)
        if module and _is_only_loaded_here(module):
            cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps((type(target), target.given())))
    except Exception as error:
        raise RunStopped(
            f"The target cannot be sent to a worker process ({describe(error)}). Name it as file.py:function."
        ) from None


def unpack_target(data: bytes) -> Target:
    """The target that `pack_target` packed. It has yet to be prepared."""
    target_class, values = pickle.loads(data)
    # `given` goes by a field's name, and `build` by its alias, such as `tools` for `functions`.
    options = {target_class.model_fields[name].alias or name: value for name, value in values.items()}
    target: Target = target_class.build(options)
    return target


def _is_only_loaded_here(module: ModuleType) -> bool:
    """Whether the module is missing from the import path, as a test file that pytest loaded may be."""
    package = module.__name__.partition(".")[0]
    if package == "__main__":  # cloudpickle already sends its functions by value
        return False
    return package not in sys.builtin_module_names and not importlib.machinery.PathFinder.find_spec(package)
