/* The loader calls a resolver before it has bound any hook. */
__attribute__((noinline)) static void leaf(void) { __asm__ volatile(""); }

static int plain(int x) { return x + 1; }
__attribute__((used)) static int (*resolve(void))(int) {
  leaf();
  return plain;
}
int successor(int) __attribute__((ifunc("resolve")));
int (*volatile by_address)(int) = successor;

int main(void) { return successor(1) != 2 || by_address(2) != 3; }
