//! CUDA's error codes. The runtime and the driver number them alike, and name them differently.

pub(crate) type Status<T = ()> = Result<T, Code>;

macro_rules! codes {
    ($($number:literal $name:ident $driver:literal $text:literal;)+) => {
        /// Named as in the runtime, without `cudaError`. Programs name more of them than Heddle gives.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Code {
            $($name = $number),+
        }

        /// Each code, its name in the driver without `CUDA_ERROR_` if it has one, and its meaning.
        pub(crate) const CODES: &[(Code, &str, &str)] = &[$((Code::$name, $driver, $text)),+];
    };
}

codes! {
    1 InvalidValue "INVALID_VALUE" "invalid argument";
    2 MemoryAllocation "OUT_OF_MEMORY" "out of memory";
    3 InitializationError "NOT_INITIALIZED" "the GPU is not initialised";
    4 CudartUnloading "DEINITIALIZED" "the runtime is shutting down";
    5 ProfilerDisabled "PROFILER_DISABLED" "the profiler is disabled";
    6 ProfilerNotInitialized "" "the profiler is not initialised";
    7 ProfilerAlreadyStarted "" "the profiler has already started";
    8 ProfilerAlreadyStopped "" "the profiler has already stopped";
    9 InvalidConfiguration "" "invalid configuration argument";
    12 InvalidPitchValue "" "invalid pitch argument";
    13 InvalidSymbol "" "invalid device symbol";
    16 InvalidHostPointer "" "invalid host pointer";
    17 InvalidDevicePointer "" "invalid device pointer";
    18 InvalidTexture "" "invalid texture";
    19 InvalidTextureBinding "" "invalid texture binding";
    20 InvalidChannelDescriptor "" "invalid channel descriptor";
    21 InvalidMemcpyDirection "" "invalid direction of a copy";
    22 AddressOfConstant "" "the address of a constant was taken";
    23 TextureFetchFailed "" "a texture fetch failed";
    24 TextureNotBound "" "the texture is not bound";
    25 SynchronizationError "" "a synchronisation failed";
    26 InvalidFilterSetting "" "invalid filter setting";
    27 InvalidNormSetting "" "invalid setting of normalised reads";
    28 MixedDeviceExecution "" "emulated and real kernels are mixed";
    31 NotYetImplemented "" "not yet implemented";
    32 MemoryValueTooLarge "" "an emulated pointer is too large";
    34 StubLibrary "STUB_LIBRARY" "the driver is a stub";
    35 InsufficientDriver "" "the driver is too old";
    36 CallRequiresNewerDriver "" "the call needs a newer driver";
    37 InvalidSurface "" "invalid surface";
    43 DuplicateVariableName "" "two variables have one name";
    44 DuplicateTextureName "" "two textures have one name";
    45 DuplicateSurfaceName "" "two surfaces have one name";
    46 DevicesUnavailable "DEVICE_UNAVAILABLE" "the device is unavailable";
    49 IncompatibleDriverContext "" "the driver's context does not suit the runtime";
    52 MissingConfiguration "" "the launch has no configuration";
    53 PriorLaunchFailure "" "an earlier launch failed";
    65 LaunchMaxDepthExceeded "" "launches from kernels are nested too deeply";
    66 LaunchFileScopedTex "" "a launch from a kernel uses a texture reference";
    67 LaunchFileScopedSurf "" "a launch from a kernel uses a surface reference";
    68 SyncDepthExceeded "" "waits in kernels are nested too deeply";
    98 InvalidDeviceFunction "" "invalid device function";
    100 NoDevice "NO_DEVICE" "there is no device";
    101 InvalidDevice "INVALID_DEVICE" "invalid device ordinal";
    127 StartupFailure "" "the runtime could not start";
    200 InvalidKernelImage "INVALID_IMAGE" "invalid kernel image";
    201 DeviceUninitialized "INVALID_CONTEXT" "invalid context";
    205 MapBufferObjectFailed "MAP_FAILED" "the buffer cannot be mapped";
    206 UnmapBufferObjectFailed "UNMAP_FAILED" "the buffer cannot be unmapped";
    208 AlreadyMapped "ALREADY_MAPPED" "the resource is already mapped";
    209 NoKernelImageForDevice "NO_BINARY_FOR_GPU" "there is no kernel image for this device";
    214 ECCUncorrectable "ECC_UNCORRECTABLE" "uncorrectable memory error";
    215 UnsupportedLimit "UNSUPPORTED_LIMIT" "the limit is not supported";
    216 DeviceAlreadyInUse "CONTEXT_ALREADY_IN_USE" "another thread has the device";
    217 PeerAccessUnsupported "PEER_ACCESS_UNSUPPORTED" "peer access is not supported";
    218 InvalidPtx "INVALID_PTX" "the PTX cannot be compiled";
    222 UnsupportedPtxVersion "UNSUPPORTED_PTX_VERSION" "the PTX version is not supported";
    300 InvalidSource "INVALID_SOURCE" "invalid kernel source";
    301 FileNotFound "FILE_NOT_FOUND" "file not found";
    302 SharedObjectSymbolNotFound "SHARED_OBJECT_SYMBOL_NOT_FOUND" "a symbol of a shared object is missing";
    303 SharedObjectInitFailed "SHARED_OBJECT_INIT_FAILED" "a shared object could not start";
    304 OperatingSystem "OPERATING_SYSTEM" "a call of the operating system failed";
    400 InvalidResourceHandle "INVALID_HANDLE" "invalid resource handle";
    401 IllegalState "ILLEGAL_STATE" "the resource is not in a state that allows this";
    500 SymbolNotFound "NOT_FOUND" "named symbol not found";
    600 NotReady "NOT_READY" "device not ready";
    700 IllegalAddress "ILLEGAL_ADDRESS" "an illegal memory access was encountered";
    701 LaunchOutOfResources "LAUNCH_OUT_OF_RESOURCES" "too many resources requested for launch";
    702 LaunchTimeout "LAUNCH_TIMEOUT" "the launch timed out, or can never end";
    704 PeerAccessAlreadyEnabled "PEER_ACCESS_ALREADY_ENABLED" "peer access is already enabled";
    705 PeerAccessNotEnabled "PEER_ACCESS_NOT_ENABLED" "peer access is not enabled";
    708 SetOnActiveProcess "PRIMARY_CONTEXT_ACTIVE" "the device is already in use";
    709 ContextIsDestroyed "CONTEXT_IS_DESTROYED" "the context is destroyed";
    710 Assert "ASSERT" "device-side assert triggered";
    711 TooManyPeers "TOO_MANY_PEERS" "too many peers";
    712 HostMemoryAlreadyRegistered "HOST_MEMORY_ALREADY_REGISTERED" "the memory is already registered";
    713 HostMemoryNotRegistered "HOST_MEMORY_NOT_REGISTERED" "the memory is not registered";
    714 HardwareStackError "HARDWARE_STACK_ERROR" "the hardware's stack overflowed";
    715 IllegalInstruction "ILLEGAL_INSTRUCTION" "an illegal instruction was encountered";
    716 MisalignedAddress "MISALIGNED_ADDRESS" "misaligned address";
    717 InvalidAddressSpace "INVALID_ADDRESS_SPACE" "invalid address space";
    718 InvalidPc "INVALID_PC" "invalid program counter";
    719 LaunchFailure "LAUNCH_FAILED" "unspecified launch failure";
    720 CooperativeLaunchTooLarge "COOPERATIVE_LAUNCH_TOO_LARGE" "too many blocks in cooperative launch";
    800 NotPermitted "NOT_PERMITTED" "operation not permitted";
    801 NotSupported "NOT_SUPPORTED" "operation not supported";
    900 StreamCaptureUnsupported "STREAM_CAPTURE_UNSUPPORTED" "operation not permitted while a stream is capturing";
    901 StreamCaptureInvalidated "STREAM_CAPTURE_INVALIDATED" "an earlier error invalidated the capture";
    902 StreamCaptureMerge "STREAM_CAPTURE_MERGE" "the operation would merge two captures";
    903 StreamCaptureUnmatched "STREAM_CAPTURE_UNMATCHED" "the capture was not begun in this stream";
    904 StreamCaptureUnjoined "STREAM_CAPTURE_UNJOINED" "the capture has work that was not joined";
    907 CapturedEvent "CAPTURED_EVENT" "the event was last recorded in a capture";
    910 GraphExecUpdateFailure "GRAPH_EXEC_UPDATE_FAILURE" "the graph cannot be updated";
    999 Unknown "UNKNOWN" "unknown error";
    10000 ApiFailureBase "" "the driver failed";
}

/// `Err(code)` unless `holds`.
pub(crate) fn require(holds: bool, code: Code) -> Status {
    if holds { Ok(()) } else { Err(code) }
}
