//! What a program can learn of the device. Each value is true of the configuration.

use heddle_isa::Config;

use crate::CLOCK_HZ;

const CLOCK_KHZ: u32 = (CLOCK_HZ / 1000) as u32;

/// A block may have more shared memory than this only if its kernel asks.
pub(crate) const USUAL_SHARED_BYTES: u32 = 48 << 10;

pub(crate) struct Attribute {
    pub number: u32,
    /// Without `cudaDevAttr`, and without `CU_DEVICE_ATTRIBUTE_`.
    pub runtime_name: &'static str,
    pub driver_name: &'static str,
    /// Its place in `cudaDeviceProp`.
    pub field: &'static str,
    pub value: fn(&Config) -> u32,
}

macro_rules! attributes {
    ($($number:literal $runtime:ident $driver:ident $field:literal $value:expr;)+) => {
        pub(crate) const ATTRIBUTES: &[Attribute] = &[$(Attribute {
            number: $number,
            runtime_name: stringify!($runtime),
            driver_name: stringify!($driver),
            field: $field,
            value: $value,
        }),+];
    };
}

// Programs take memory to move twice in each cycle of its clock.
attributes! {
    1 MaxThreadsPerBlock MAX_THREADS_PER_BLOCK "maxThreadsPerBlock" |it| (32 * it.warps()).min(1024);
    2 MaxBlockDimX MAX_BLOCK_DIM_X "maxThreadsDim[0]" |_| 1024;
    3 MaxBlockDimY MAX_BLOCK_DIM_Y "maxThreadsDim[1]" |_| 1024;
    4 MaxBlockDimZ MAX_BLOCK_DIM_Z "maxThreadsDim[2]" |_| 64;
    5 MaxGridDimX MAX_GRID_DIM_X "maxGridSize[0]" |_| 0x7fff_ffff;
    6 MaxGridDimY MAX_GRID_DIM_Y "maxGridSize[1]" |_| 65_535;
    7 MaxGridDimZ MAX_GRID_DIM_Z "maxGridSize[2]" |_| 65_535;
    8 MaxSharedMemoryPerBlock MAX_SHARED_MEMORY_PER_BLOCK "sharedMemPerBlock" |it| it.shared_bytes().min(USUAL_SHARED_BYTES);
    9 TotalConstantMemory TOTAL_CONSTANT_MEMORY "totalConstMem" |_| 1 << 16;
    10 WarpSize WARP_SIZE "warpSize" |_| 32;
    11 MaxPitch MAX_PITCH "memPitch" |_| 0x7fff_ffff;
    12 MaxRegistersPerBlock MAX_REGISTERS_PER_BLOCK "regsPerBlock" |it| it.registers();
    13 ClockRate CLOCK_RATE "clockRate" |_| CLOCK_KHZ;
    14 TextureAlignment TEXTURE_ALIGNMENT "textureAlignment" |_| 256;
    15 GpuOverlap GPU_OVERLAP "deviceOverlap" |_| 1;
    16 MultiProcessorCount MULTIPROCESSOR_COUNT "multiProcessorCount" |it| it.cores();
    17 KernelExecTimeout KERNEL_EXEC_TIMEOUT "kernelExecTimeoutEnabled" |_| 0;
    18 Integrated INTEGRATED "integrated" |_| 0;
    19 CanMapHostMemory CAN_MAP_HOST_MEMORY "canMapHostMemory" |_| 1;
    20 ComputeMode COMPUTE_MODE "computeMode" |_| 0;
    21 MaxTexture1DWidth MAXIMUM_TEXTURE1D_WIDTH "maxTexture1D" |_| 1 << 16;
    22 MaxTexture2DWidth MAXIMUM_TEXTURE2D_WIDTH "maxTexture2D[0]" |_| 1 << 15;
    23 MaxTexture2DHeight MAXIMUM_TEXTURE2D_HEIGHT "maxTexture2D[1]" |_| 1 << 15;
    24 MaxTexture3DWidth MAXIMUM_TEXTURE3D_WIDTH "maxTexture3D[0]" |_| 1 << 15;
    25 MaxTexture3DHeight MAXIMUM_TEXTURE3D_HEIGHT "maxTexture3D[1]" |_| 1 << 15;
    26 MaxTexture3DDepth MAXIMUM_TEXTURE3D_DEPTH "maxTexture3D[2]" |_| 1 << 15;
    27 MaxTexture2DLayeredWidth MAXIMUM_TEXTURE2D_LAYERED_WIDTH "maxTexture2DLayered[0]" |_| 1 << 15;
    28 MaxTexture2DLayeredHeight MAXIMUM_TEXTURE2D_LAYERED_HEIGHT "maxTexture2DLayered[1]" |_| 1 << 15;
    29 MaxTexture2DLayeredLayers MAXIMUM_TEXTURE2D_LAYERED_LAYERS "maxTexture2DLayered[2]" |_| 1 << 15;
    30 SurfaceAlignment SURFACE_ALIGNMENT "surfaceAlignment" |_| 256;
    31 ConcurrentKernels CONCURRENT_KERNELS "concurrentKernels" |_| 0;
    32 EccEnabled ECC_ENABLED "ECCEnabled" |_| 0;
    33 PciBusId PCI_BUS_ID "pciBusID" |_| 0;
    34 PciDeviceId PCI_DEVICE_ID "pciDeviceID" |_| 0;
    35 TccDriver TCC_DRIVER "tccDriver" |_| 0;
    36 MemoryClockRate MEMORY_CLOCK_RATE "memoryClockRate" |_| CLOCK_KHZ / 2;
    37 GlobalMemoryBusWidth GLOBAL_MEMORY_BUS_WIDTH "memoryBusWidth" |it| 8 * it.memory_bytes_per_cycle();
    38 L2CacheSize L2_CACHE_SIZE "l2CacheSize" |it| u32::from(it.has_l2()) * it.l2_bytes();
    39 MaxThreadsPerMultiProcessor MAX_THREADS_PER_MULTIPROCESSOR "maxThreadsPerMultiProcessor" |it| 32 * it.warps();
    40 AsyncEngineCount ASYNC_ENGINE_COUNT "asyncEngineCount" |_| 1;
    41 UnifiedAddressing UNIFIED_ADDRESSING "unifiedAddressing" |_| 1;
    42 MaxTexture1DLayeredWidth MAXIMUM_TEXTURE1D_LAYERED_WIDTH "maxTexture1DLayered[0]" |_| 1 << 15;
    43 MaxTexture1DLayeredLayers MAXIMUM_TEXTURE1D_LAYERED_LAYERS "maxTexture1DLayered[1]" |_| 1 << 15;
    50 PciDomainId PCI_DOMAIN_ID "pciDomainID" |_| 0;
    51 TexturePitchAlignment TEXTURE_PITCH_ALIGNMENT "texturePitchAlignment" |_| 32;
    69 MaxTexture1DLinearWidth MAXIMUM_TEXTURE1D_LINEAR_WIDTH "maxTexture1DLinear" |_| 1 << 28;
    75 ComputeCapabilityMajor COMPUTE_CAPABILITY_MAJOR "major" |_| 7;
    76 ComputeCapabilityMinor COMPUTE_CAPABILITY_MINOR "minor" |_| 5;
    78 StreamPrioritiesSupported STREAM_PRIORITIES_SUPPORTED "streamPrioritiesSupported" |_| 0;
    79 GlobalL1CacheSupported GLOBAL_L1_CACHE_SUPPORTED "globalL1CacheSupported" |_| 1;
    80 LocalL1CacheSupported LOCAL_L1_CACHE_SUPPORTED "localL1CacheSupported" |_| 1;
    81 MaxSharedMemoryPerMultiprocessor MAX_SHARED_MEMORY_PER_MULTIPROCESSOR "sharedMemPerMultiprocessor" |it| it.shared_bytes();
    82 MaxRegistersPerMultiprocessor MAX_REGISTERS_PER_MULTIPROCESSOR "regsPerMultiprocessor" |it| it.registers();
    83 ManagedMemory MANAGED_MEMORY "managedMemory" |_| 1;
    84 IsMultiGpuBoard MULTI_GPU_BOARD "isMultiGpuBoard" |_| 0;
    85 MultiGpuBoardGroupID MULTI_GPU_BOARD_GROUP_ID "multiGpuBoardGroupID" |_| 0;
    86 HostNativeAtomicSupported HOST_NATIVE_ATOMIC_SUPPORTED "hostNativeAtomicSupported" |_| 0;
    88 PageableMemoryAccess PAGEABLE_MEMORY_ACCESS "pageableMemoryAccess" |_| 0;
    89 ConcurrentManagedAccess CONCURRENT_MANAGED_ACCESS "concurrentManagedAccess" |_| 0;
    90 ComputePreemptionSupported COMPUTE_PREEMPTION_SUPPORTED "computePreemptionSupported" |_| 0;
    91 CanUseHostPointerForRegisteredMem CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM "canUseHostPointerForRegisteredMem" |_| 0;
    95 CooperativeLaunch COOPERATIVE_LAUNCH "cooperativeLaunch" |_| 1;
    96 CooperativeMultiDeviceLaunch COOPERATIVE_MULTI_DEVICE_LAUNCH "cooperativeMultiDeviceLaunch" |_| 0;
    97 MaxSharedMemoryPerBlockOptin MAX_SHARED_MEMORY_PER_BLOCK_OPTIN "sharedMemPerBlockOptin" |it| it.shared_bytes();
    99 HostRegisterSupported HOST_REGISTER_SUPPORTED "hostRegisterSupported" |_| 1;
    100 PageableMemoryAccessUsesHostPageTables PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES "pageableMemoryAccessUsesHostPageTables" |_| 0;
    101 DirectManagedMemAccessFromHost DIRECT_MANAGED_MEM_ACCESS_FROM_HOST "directManagedMemAccessFromHost" |_| 0;
    102 VirtualMemoryManagementSupported VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED "virtualMemoryManagementSupported" |_| 0;
    106 MaxBlocksPerMultiprocessor MAX_BLOCKS_PER_MULTIPROCESSOR "maxBlocksPerMultiProcessor" |it| it.warps();
    108 MaxPersistingL2CacheSize MAX_PERSISTING_L2_CACHE_SIZE "persistingL2CacheMaxSize" |_| 0;
    109 MaxAccessPolicyWindowSize MAX_ACCESS_POLICY_WINDOW_SIZE "accessPolicyMaxWindowSize" |_| 0;
    111 ReservedSharedMemoryPerBlock RESERVED_SHARED_MEMORY_PER_BLOCK "reservedSharedMemPerBlock" |_| 0;
    115 MemoryPoolsSupported MEMORY_POOLS_SUPPORTED "memoryPoolsSupported" |_| 1;
    120 ClusterLaunch CLUSTER_LAUNCH "clusterLaunch" |_| 0;
}
