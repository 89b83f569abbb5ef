kernel void plain_copy(global const uchar* source, global uchar* target, uint bytes) {
  const uint i = get_global_id(0);
  if (i < bytes) target[i] = source[i];
}
