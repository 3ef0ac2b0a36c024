// The Makefile puts the exported layouts in front of this file.

kernel void suppress(global const sample_word *samples, uint length, global const uint *threshold,
                     global hit_word *hits, global uint *count) {
    uint kept = 0;
    for (uint i = 0; i < length; i++) {
        sample_fields sample = sample_unpack(samples[i]);
        int energy = sample.adc - sample.pedestal;
        if (energy >= (int)*threshold) {
#ifdef BUG
            // A register as wide as the ADC: a negative pedestal under a full-scale sample overflows it.
            energy &= (1 << SAMPLE_ADC_BITS) - 1;
#endif
            hit_fields hit = {.channel = sample.channel, .energy = energy};
            hits[kept++] = hit_pack(hit);
        }
    }
    *count = kept;
}
