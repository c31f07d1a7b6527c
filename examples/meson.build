examples = {}

examples += {'hello': executable('hello', 'hello.c', dependencies: weft_static)}
