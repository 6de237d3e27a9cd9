extern "C" int catching(int value) {
  try {
    throw value;
  } catch (int caught) {
    return caught;
  }
}
