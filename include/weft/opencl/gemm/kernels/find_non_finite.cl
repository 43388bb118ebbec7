R"CL(
// Sets a flag if any value is infinite or NaN.

KERNEL {
  const offset_t at = GROUP_INDEX * GROUP_SIZE + LOCAL_INDEX;
  if (at >= p.count) return;
  load_t value;
  load(ARGS, &at, 1, &value);
  if (!isfinite(value)) atomic_or(has_others, 1);
}
)CL"
