foreach name : ['exchange', 'replay']
  executable('weft_' + name, weft_plain.process(name + '.c'), dependencies: weft_static)
endforeach
