//! The calls that Heddle does not support. Each returns an error, and tells the user its name.
//!
//! They are declared and exported all the same, so that a program which only mentions one still builds.

use super::row::{Call, unsupported};

const NAMES: [(&str, &str); 5] = [
    (
        "Mipmaps, tensor maps and the driver's texture references",
        "cudaMallocMipmappedArray cudaFreeMipmappedArray cudaGetMipmappedArrayLevel cuModuleGetTexRef cuTensorMapEncodeTiled",
    ),
    (
        "Other GPUs and other processes",
        "cudaDeviceEnablePeerAccess cudaDeviceDisablePeerAccess cudaDeviceGetP2PAttribute cudaMemcpyPeer \
         cudaMemcpyPeerAsync cudaIpcGetMemHandle cudaIpcOpenMemHandle cudaIpcCloseMemHandle cudaIpcGetEventHandle \
         cudaIpcOpenEventHandle cuCtxEnablePeerAccess cuCtxDisablePeerAccess cuMemcpyPeer cuMemcpyPeerAsync \
         cuIpcGetMemHandle cuIpcOpenMemHandle cuIpcCloseMemHandle",
    ),
    (
        "Machine code, and linking it",
        "cuModuleLoadFatBinary cuLinkCreate cuLinkAddData cuLinkAddFile cuLinkComplete cuLinkDestroy \
         cuLibraryLoadData cuLibraryUnload cuLibraryGetKernel cuLibraryGetGlobal cuLibraryGetManaged \
         cuKernelGetFunction cuKernelGetAttribute cuKernelGetName cuKernelGetLibrary",
    ),
    (
        "The driver's pools and virtual memory",
        "cuDeviceGetDefaultMemPool cuMemPoolCreate cuMemPoolDestroy cuMemPoolSetAttribute cuMemPoolGetAttribute \
         cuMemPoolSetAccess cuMemPoolGetAccess cuMemPoolTrimTo cuMemAllocFromPoolAsync cuMemAddressReserve \
         cuMemAddressFree cuMemCreate cuMemRelease cuMemMap cuMemUnmap cuMemSetAccess cuMemGetAddressRange",
    ),
    (
        "Others",
        "cudaGraphDebugDotPrint cudaGraphAddMemAllocNode cudaGraphAddMemFreeNode cudaStreamSetAttribute \
         cudaStreamGetCaptureInfo cudaMemRangeGetAttribute cudaDeviceGetPCIBusId cuDeviceGetPCIBusId cuDeviceGetUuid \
         cuPointerGetAttribute cuPointerGetAttributes cuLaunchKernelEx cuGraphKernelNodeSetAttribute cuStreamGetId \
         cuStreamWaitValue32 cuStreamWriteValue32 cuGreenCtxCreate cuGreenCtxDestroy cuCtxFromGreenCtx",
    ),
];

pub(super) fn calls() -> impl Iterator<Item = (&'static str, Vec<Call>)> {
    let rows = |names: &'static str| names.split(' ').map(unsupported).collect();
    NAMES
        .into_iter()
        .map(move |(subject, names)| (subject, rows(names)))
}
