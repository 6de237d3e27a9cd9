void work(void);
