CC := weft-cc $(CC)
CPPFLAGS += -DANSWER=42 $(shell pkg-config --cflags weft)
LDLIBS += $(shell pkg-config --libs weft)

ordinary: ordinary.o
