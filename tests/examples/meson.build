foreach name : ['kv_server', 'pipeline']
  test(name, find_program('python3'), args: [files(name + '.py'), examples[name]], timeout: 300)
endforeach
