/* Included when ccache runs a compiler wrapper. A mention of __TIME__ makes ccache preprocess each
   time, and it then finds the wrapper's settings in the output. */
#line 1 TAU_WRAPPER_SETTINGS
