# Builds the peers and the measuring programs into build/peers. The harness asks for each by name.
OUT := $(abspath ../build/peers)
FLAGS := -O3 -flto -g -Wall -Wextra -Werror -D_GNU_SOURCE -pthread
RUST_PEERS := tokio-peer smol-peer rayon-peer glommio-peer monoio-peer compio-peer hyper-peer turmoil-peer
C_PROGRAMS := loadgen allocations.so libuv_server libuv_tasks uring_server uring_tasks
ifeq ($(shell uname -m),x86_64)
STEPPING := stepper specimen
endif
C_PROGRAMS += $(STEPPING)
export CARGO_TARGET_DIR := $(OUT)/cargo

.PHONY: all lint-go lint-rust test $(C_PROGRAMS) tbb_tasks go-peer $(RUST_PEERS)
all: $(C_PROGRAMS) tbb_tasks go-peer $(RUST_PEERS)
$(C_PROGRAMS) tbb_tasks: %: $(OUT)/%

SERVER := peers/c/server.c peers/c/http_session.c $(wildcard peers/c/*.h)
$(OUT)/loadgen: $(wildcard loadgen/*.[ch])
$(OUT)/loadgen: LIBS := -lhttp_parser -lnghttp2 -lssl -lcrypto -lm
$(OUT)/allocations.so: preload/allocations.c
$(OUT)/allocations.so: LIBS := -shared -fPIC -ldl
$(OUT)/stepper: $(addprefix peers/stepper/,main.c instruction.c instruction.h slow_clock.c slow_clock.h)
$(OUT)/stepper: LIBS := -ldl
$(OUT)/specimen: peers/stepper/specimen.c
$(OUT)/libuv_server: peers/c/libuv_server.c $(SERVER)
$(OUT)/libuv_server: LIBS := -luv -lhttp_parser
$(OUT)/libuv_tasks: peers/c/libuv_tasks.c peers/c/task.h
$(OUT)/libuv_tasks: LIBS := -luv
$(OUT)/uring_server: peers/c/uring_server.c $(SERVER)
$(OUT)/uring_server: LIBS := -luring -lhttp_parser
$(OUT)/uring_tasks: peers/c/uring_tasks.c peers/c/task.h peers/c/uring_ring.h
$(OUT)/uring_tasks: LIBS := -luring

$(addprefix $(OUT)/,$(C_PROGRAMS)): | $(OUT)
	$(CC) -std=gnu11 $(FLAGS) -o $@ $(filter %.c,$^) $(LIBS)

$(OUT)/tbb_tasks: peers/tbb/tbb_tasks.cpp peers/c/task.h | $(OUT)
	$(CXX) -std=c++17 $(FLAGS) -DNDEBUG -o $@ $< -ltbb

go-peer: | $(OUT)
	cd peers/go && go build -o $(OUT)/$@ .

$(RUST_PEERS): | $(OUT)
	cd peers/rust && cargo build --quiet --release --locked --package $@
	ln -sf cargo/release/$@ $(OUT)/$@

$(OUT):
	mkdir -p $@

test: loadgen $(STEPPING)
	cd .. && python3 -m unittest discover --start-directory benches/harness/tests -t .

# ./dev lint runs these, and checks the C and the Python itself.
# Most of their time goes to compiling dependencies, which need no optimising or debugging data.
lint-go:
	cd peers/go && CGO_ENABLED=0 go vet -gcflags='all=-N -l -dwarf=false' . && test -z "$$(gofmt -l .)"

lint-rust:
	cd peers/rust && cargo fmt --check && \
		CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 cargo clippy --quiet --locked -- -D warnings
