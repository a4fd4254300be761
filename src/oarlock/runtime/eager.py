def run_primitive(primitive, arrays, params):
    return primitive.run(arrays, params, primitive.infer(*arrays, **params))


def run_function(function, arguments):
    return function(*arguments)
