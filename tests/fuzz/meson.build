# Only ./dev fuzz builds these, with clang. Each compiles its parser again, to instrument it.
fuzzed = {
  'address': files('../../io/net/address.c'),
  'cgroup': files('../../base/cgroup.c'),
  'cpu_list': files('../../base/cpu_list.c'),
  'distances': files('../../base/nodes.c'),
  'framing': files('../../io/stream/framing.c'),
  'redis': files('../../examples/kv_server/request.c'),
}
fuzzing = cc.get_id() == 'clang' ? ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all'] : []

fuzzers = []
foreach name, sources : fuzzed
  fuzzers += executable(name, name + '.c', sources,
    c_args: feature_args + fuzzing,
    link_args: fuzzing,
    include_directories: [src_inc, include_directories('../../examples')],
    dependencies: weft_static,
    build_by_default: false,
  )
endforeach
alias_target('fuzzers', fuzzers)
