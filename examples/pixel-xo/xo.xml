<?xml version="1.0" encoding="UTF-8"?>
<Root>
  <Kernels>
    <Kernel Name="pixel_decode" Dir="pixel_decode" IP="ip_repo"/>
  </Kernels>
</Root>
