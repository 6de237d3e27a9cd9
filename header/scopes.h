// The macros that need C++, by the same rules as `macros.h`. `Profile/TauCppAPI.h` has what they use.

#ifdef __cplusplus

/* Timers and phases that run to the end of their scope. The name is worked out on the first pass,
 * once for each instance of a template. The dynamic ones are `name [1]`, `name [2]` and so on. */
#define TAU_PROFILE(name, type, group) \
  static void *tauFI = NULL; \
  TAU_ONCE_(tauFI, Tau_profile_c_timer(&tauFI, TAU_TEXT_(name), TAU_TEXT_(type), (TauGroup_t)(group), #group)); \
  Tau_Profile_Wrapper tauFProf(tauFI);
#define TAU_PHASE(name, type, group) \
  static void *tauFInfo = NULL; \
  TAU_ONCE_(tauFInfo, Tau_profile_c_timer(&tauFInfo, TAU_TEXT_(name), TAU_TEXT_(type), (TauGroup_t)(group), #group)); \
  Tau_Profile_Wrapper tauFProf(tauFInfo, 1);
#define TAU_DYNAMIC_PROFILE(name, type, group) \
  static int tau_passes_ = 1; \
  Tau_Profile_Wrapper tauFProf(::tau_detail::numbered(TAU_NEXT_(tau_passes_), TAU_TEXT_(name), TAU_TEXT_(type), group, #group));
#define TAU_DYNAMIC_PHASE(name, type, group) \
  static int tau_passes_ = 1; \
  Tau_Profile_Wrapper tauFProf(::tau_detail::numbered(TAU_NEXT_(tau_passes_), TAU_TEXT_(name), TAU_TEXT_(type), group, #group), 1);
// off:
#define TAU_MAPPING_PROFILE(timer) Tau_Profile_Wrapper timer##tauFP(timer);
/* For the TAU_PROFILE of the same scope. */
#define TAU_PROFILE_SET_GROUP_NAME(name) Tau_profile_set_group_name(tauFI, TAU_TEXT_(name));

/* Types for the timers of templates. */
#define TAU_TYPE_STRING(var, text) static std::string var(text);
// off: ""
#define TAU_CT(object) TAU_TYPE_NAME_(object)
// off: ""
#define CT(object) TAU_TYPE_NAME_(object)

/* A `new` or `delete` expression, whose block is recorded. */
// off: expression
#define TAU_NEW(expression, bytes) ::tau_detail::allocated(expression, bytes, __FILE__, __LINE__)
// off: expression
#define TAU_DELETE(expression, pointer) ::tau_detail::freeing(pointer, __FILE__, __LINE__), expression

#else

/* These mean nothing in C. */
#define TAU_PROFILE(name, type, group)
#define TAU_PHASE(name, type, group)
#define TAU_DYNAMIC_PROFILE(name, type, group)
#define TAU_DYNAMIC_PHASE(name, type, group)
#define TAU_PROFILE_SET_GROUP_NAME(name)
#define TAU_TYPE_STRING(var, text)
#define TAU_CT(object)
#define CT(object)

#endif
