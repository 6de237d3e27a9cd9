double use_own_names(void);

int main(void) { return use_own_names() != 7; }
