// Stand-ins for AMD's types, with their names and their layout in memory, and little else.
#include <cstdint>
#include <deque>
#include <iostream>
#include <type_traits>

template <int Width, bool IsSigned> struct ap_bits {
    using Signed = std::conditional_t<Width <= 8, int8_t, std::conditional_t<Width <= 16, int16_t, int32_t>>;
    std::conditional_t<IsSigned, Signed, std::make_unsigned_t<Signed>> bits;
    ap_bits(int64_t value = 0)
        : bits(IsSigned ? int64_t(uint64_t(value) << (64 - Width)) >> (64 - Width) : value & ((1ll << Width) - 1)) {}
    operator int64_t() const { return bits; }
};
template <int Width> struct ap_int : ap_bits<Width, true> { using ap_bits<Width, true>::ap_bits; };
template <int Width> struct ap_uint : ap_bits<Width, false> { using ap_bits<Width, false>::ap_bits; };
template <int Width, int Integer> struct ap_fixed : ap_bits<Width, true> { using ap_bits<Width, true>::ap_bits; };

namespace hls {
template <class Value> class stream {
    std::deque<Value> values;

  public:
    bool empty() const { return values.empty(); }
    size_t size() const { return values.size(); }
    void write(const Value &value) { values.push_back(value); }
    Value read() {
        if (empty()) return std::cout << "WARNING: hls::stream '" << "in" << "' is read while empty,", Value();
        const Value first = values.front();
        return values.pop_front(), first;
    }
};
} // namespace hls
