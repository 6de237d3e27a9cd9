/* Opened and closed again and again, with the program's frames above its own. */
int call_back(void (*body)(void), int number) {
  body();
  return number + 1;
}
