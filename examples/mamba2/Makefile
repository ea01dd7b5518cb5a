HEDDLE ?= heddle
CFLAGS ?= -O1 -Wall -Wextra -Werror

check: check.c libmamba2.so
	$(CC) $(CFLAGS) check.c -L. -lmamba2 -lm '-Wl,-rpath,$$ORIGIN' -o $@

impulse: Main.hs one_head.c libmamba2.so
	ghc -outputdir build Main.hs one_head.c -L. -lmamba2 '-optl-Wl,-rpath,$$ORIGIN' -o $@

libmamba2.so: mamba2.py
	$(HEDDLE) build mamba2.py
