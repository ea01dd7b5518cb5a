"""Which functions call which."""

from __future__ import annotations

from heddle.ir.nodes import Function, Instr, Module, Symbol, Variable


class CallGraph:
    def __init__(self, module: Module) -> None:
        self.direct: dict[Function, list[Function]] = {}
        self.calls_pointer: set[Function] = set()
        self.address_taken = {
            symbol: None
            for variable in module.variables.values()
            for _, symbol, _ in variable.pointers
            if isinstance(symbol, Function)
        }
        for function in module.functions.values():
            callees: dict[Function, None] = {}
            for instr in function.instructions():
                for index, arg in enumerate(instr.args):
                    is_callee = index == 0 and instr.op == "call"
                    if isinstance(arg, Function):
                        (callees if is_callee else self.address_taken)[arg] = None
                    elif is_callee:
                        self.calls_pointer.add(function)
            self.direct[function] = list(callees)

    def reachable(self, root: Function) -> list[Function]:
        """What `root` may call at any depth. It is among them only if it is recursive."""
        found: dict[Function, None] = {}
        work = [root]
        while work:
            caller = work.pop()
            for callee in self.direct[caller] + (list(self.address_taken) if caller in self.calls_pointer else []):
                if callee not in found:
                    found[callee] = None
                    work.append(callee)
        return list(found)

    def bottom_up(self) -> list[Function]:
        """Callees before their callers, except round a recursion."""
        order: list[Function] = []
        seen: set[Function] = set()
        stack = [(function, False) for function in reversed(self.direct)]
        while stack:
            function, finished = stack.pop()
            if finished:
                order.append(function)
            elif function not in seen:
                seen.add(function)
                stack += [(function, True), *((callee, False) for callee in self.direct[function])]
        return order


def callee_of(instr: Instr) -> Function | None:
    return instr.args[0] if instr.op == "call" and isinstance(instr.args[0], Function) else None


def remove_unused_symbols(module: Module, roots: list[Symbol]) -> None:
    used, work = set(roots), list(roots)
    while work:
        symbol = work.pop()
        mentioned = [target for _, target, _ in symbol.pointers] if isinstance(symbol, Variable) else []
        if isinstance(symbol, Function):
            mentioned = [arg for instr in symbol.instructions() for arg in instr.args if isinstance(arg, Symbol)]
        work += set(mentioned) - used
        used.update(mentioned)
    module.functions = {name: function for name, function in module.functions.items() if function in used}
    module.variables = {name: variable for name, variable in module.variables.items() if variable in used}
