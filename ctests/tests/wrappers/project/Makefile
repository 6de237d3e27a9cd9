CFLAGS = -O2 -Wall -Wextra -Werror -MMD
program: main.o work.o
	$(CC) $(CFLAGS) $^ -o $@
