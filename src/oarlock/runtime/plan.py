from oarlock.core import sizes
from oarlock.graph import ir


class Plan:
    def __init__(self, nodes, inputs, outputs, bound):
        self.nodes, self.inputs, self.outputs, self.bound = nodes, inputs, outputs, bound

    def run(self, arrays):
        values = dict(zip(self.inputs, arrays))
        for node in self.nodes:
            a = [values[v] for v in node.inputs]
            if node.primitive is ir.read_size:
                values[node.outputs[0]] = a[0]
                continue
            params = sizes.resolve_params(node.params, self.bound)
            r = node.primitive.run(a, params, node.primitive.infer(*a, **params))
            values.update(zip(node.outputs, r if type(r) is tuple else (r,)))
        return [values[v].copy() for v in self.outputs]
