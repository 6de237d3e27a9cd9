export module area;
export int square(int side) { return side * side; }
