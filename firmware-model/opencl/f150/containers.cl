
// F150 kernels D and E: EDM records into containers.

#define CONTAINER_HEADER 16

// One cluster's place in a container.
typedef struct {
    __global uint *cells;
    ulong stride, index;
} Column;

void set_integer(Column column, uint row, uint value) {
    column.cells[CONTAINER_HEADER + row * column.stride + column.index] = value;
}

void set_wide(Column column, uint row, ulong value) {
    column.index *= 2;
    set_integer(column, row, value);
    column.index++;
    set_integer(column, row, value >> 32);
}

void set_real(Column column, uint row, int raw, float unit) {
    set_integer(column, row, as_uint(convert_float_rte(raw) * unit));
}

// Writes the cells before the rows, and gives the number of columns.
uint open_container(__global uint *cells, Input in, uint record_words, uint stride) {
    uint count = in.sound ? min((in.footer - HEADER_WORDS) / record_words, stride) : 0;
    for (uint cell = get_global_id(0); cell < CONTAINER_HEADER; cell += GROUPS * LANES) cells[cell] = cell == 0 ? count : 0;
    return count;
}

__kernel void PixelEDMPrep(__global const ulong *edm, __global uint *container, uint length, uint stride) {
    __local Team team;
    Input in = open_records(&team, edm, length, FLAG_PIXEL_EDM, PIXEL_EDM_WORDS);
    uint count = open_container(container, in, PIXEL_EDM_WORDS, stride);
    for (uint i = get_global_id(0); i < count; i += GROUPS * LANES) {
        __global const ulong *record = edm + HEADER_WORDS + PIXEL_EDM_WORDS * i;
        Column column = {container, stride, i};
        set_integer(column, 0, get(record[0], 24, 32));
        set_wide(column, 1, record[8]);
        for (uint listed = 0; listed < 4; listed++) set_wide(column, 3 + 2 * listed, record[1 + listed]);
        set_real(column, 11, get_signed(record[5], 44, 20), 0x1p-13f);
        set_real(column, 12, get_signed(record[5], 24, 20), 0x1p-13f);
        set_real(column, 13, get(record[6], 44, 20), 0x1p-19f);
        set_real(column, 14, get(record[6], 24, 20), 0x1p-19f);
        set_real(column, 15, get_signed(record[7], 38, 26), 0x1p-16f);
        set_real(column, 16, get_signed(record[7], 12, 26), 0x1p-16f);
        set_real(column, 17, get_signed(record[9], 35, 29), 0x1p-16f);
        set_integer(column, 18, get(record[5], 16, 8));
        set_integer(column, 19, get(record[5], 8, 8));
        set_real(column, 20, get(record[5], 0, 8), 1.0f);
        set_integer(column, 21, get(record[9], 26, 9));
    }
}

__kernel void StripEDMPrep(__global const ulong *edm, __global uint *container, uint length, uint stride) {
    __local Team team;
    Input in = open_records(&team, edm, length, FLAG_STRIP_EDM, STRIP_EDM_WORDS);
    uint count = open_container(container, in, STRIP_EDM_WORDS, stride);
    for (uint i = get_global_id(0); i < count; i += GROUPS * LANES) {
        __global const ulong *record = edm + HEADER_WORDS + STRIP_EDM_WORDS * i;
        Column column = {container, stride, i};
        set_integer(column, 0, get(record[0], 24, 32));
        set_wide(column, 1, record[7]);
        set_wide(column, 3, record[1]);
        set_wide(column, 5, record[2]);
        set_real(column, 7, get_signed(record[5], 43, 21), 0x1p-13f);
        set_real(column, 8, get(record[5], 2, 20), 0x1p-19f);
        set_real(column, 9, get_signed(record[6], 37, 27), 0x1p-16f);
        set_real(column, 10, get_signed(record[6], 10, 27), 0x1p-16f);
        set_real(column, 11, get_signed(record[8], 35, 29), 0x1p-16f);
        set_integer(column, 12, get(record[6], 4, 6));
    }
}
