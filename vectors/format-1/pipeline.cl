kernel void weigh(global const ushort *samples, global const uchar *weights, uint length,
                  global const int *offset, global const char *signs, global int *weighted) {
    size_t i = get_global_id(0);
    if (i < length) {
        int value = (short)(samples[i] << 4) >> 4;
        weighted[i] = (value + *offset) * signs[i % 2] * (weights[i] << SHIFT);
    }
}

kernel void add(global const int *weighted, uint length, global int *total) {
    *total = 0;
    for (uint i = 0; i < length; i++)
        *total += weighted[i];
}
