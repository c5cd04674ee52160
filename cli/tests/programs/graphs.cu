// Graphs, built by hand and by capture.
#include "check.h"

__global__ void append(int *number, int digit) { *number = 10 * *number + digit; }

static int *number, result;

static void by_hand() {
  cudaGraph_t graph, outer, clone;
  cudaGraphExec_t executable;
  cudaGraphNode_t fill, first, second, copy, host, nodes[2];
  int digit = 2;
  size_t count;
  void *arguments[] = {&number, &digit};
  cudaKernelNodeParams launch = {(void *)append, 1, 1, 0, arguments};
  cudaMemsetParams memset = {number, 0, 3, 4, 1, 1};
  cudaHostNodeParams call = {[](void *) { result = -result; }};
  OK(cudaGraphCreate(&graph, 0)); INVALID(cudaGraphCreate(&outer, 1));
  // The nodes are added in another order than they must run in.
  OK(cudaGraphAddKernelNode(&second, graph, 0, 0, &launch)); INVALID(cudaGraphAddKernelNode(&first, graph, 0, 0, 0));
  OK(cudaGraphAddMemsetNode(&fill, graph, 0, 0, &memset));
  OK(cudaGraphAddKernelNode(&first, graph, &fill, 1, &launch));
  digit = 1;
  OK(cudaGraphKernelNodeSetParams(first, &launch)); INVALID(cudaGraphKernelNodeSetParams(fill, &launch));
  OK(cudaGraphAddDependencies(graph, &first, &second, 1)); INVALID(cudaGraphAddDependencies(graph, &first, &second, 1));
  OK(cudaGraphAddMemcpyNode1D(&copy, graph, &second, 1, &result, number, 4, cudaMemcpyDeviceToHost));
  OK(cudaGraphAddHostNode(&host, graph, &copy, 1, &call)); INVALID(cudaGraphAddHostNode(nodes, graph, 0, 0, 0));
  memset.elementSize = 3;
  INVALID(cudaGraphAddMemsetNode(nodes, graph, 0, 0, &memset)); INVALID(cudaGraphAddMemcpyNode(nodes, graph, 0, 0, 0));
  INVALID(cudaGraphAddMemcpyNode1D(nodes, graph, 0, 0, &result, number, 5, cudaMemcpyDeviceToHost));
  OK(cudaGraphGetNodes(graph, 0, &count)); GIVES(count, 5);
  count = 2;
  OK(cudaGraphGetNodes(graph, nodes, &count)); HOLDS(count == 2 && nodes[0] == second);

  OK(cudaGraphInstantiate(&executable, graph)); OK(cudaGraphUpload(executable, 0)); GIVES(result, 0);
  OK(cudaGraphLaunch(executable, 0)); OK(cudaDeviceSynchronize()); GIVES(result, -312);
  digit = 9;
  OK(cudaGraphExecKernelNodeSetParams(executable, second, &launch)); INVALID(cudaGraphExecKernelNodeSetParams(executable, host, &launch));
  OK(cudaGraphLaunch(executable, 0)); OK(cudaDeviceSynchronize()); GIVES(result, -319);

  cudaGraphExecUpdateResultInfo update;
  OK(cudaGraphClone(&clone, graph)); OK(cudaGraphExecUpdate(executable, clone, &update));
  OK(cudaGraphLaunch(executable, 0)); OK(cudaDeviceSynchronize()); GIVES(result, -312);
  OK(cudaGraphCreate(&outer, 0)); OK(cudaGraphAddChildGraphNode(nodes, outer, 0, 0, clone));
  OK(cudaGraphAddEmptyNode(nodes + 1, outer, nodes, 1)); INVALID(cudaGraphAddEmptyNode(nodes + 1, outer, &fill, 1));
  GIVES(cudaGraphExecUpdate(executable, outer, &update), cudaErrorGraphExecUpdateFailure);
  OK(cudaGraphExecDestroy(executable)); INVALID(cudaGraphExecDestroy(executable)); INVALID(cudaGraphLaunch(executable, 0));
  result = 0;
  OK(cudaGraphInstantiateWithFlags(&executable, outer)); OK(cudaGraphLaunch(executable, 0)); OK(cudaDeviceSynchronize()); GIVES(result, -312);

  OK(cudaGraphAddDependencies(graph, &host, &fill, 1)); INVALID(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph)); INVALID(cudaGraphDestroy(graph)); INVALID(cudaGraphClone(&clone, graph));
  INVALID(cudaGraphInstantiateWithFlags(&executable, graph)); INVALID(cudaGraphUpload(0, 0));
  INVALID(cudaGraphGetNodes(graph, 0, &count)); INVALID(cudaGraphAddChildGraphNode(nodes, outer, 0, 0, graph));
}

static void by_capture() {
  cudaStream_t own, side;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCaptureStatus status;
  OK(cudaStreamCreate(&own)); OK(cudaStreamCreate(&side)); OK(cudaEventCreate(&fork)); OK(cudaEventCreate(&join));
  GIVES(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);
  GIVES(cudaStreamEndCapture(own, &graph), cudaErrorIllegalState);
  OK(cudaMemset(number, 0, 4));
  for (int joins = 0; joins < 2; joins++) {
    OK(cudaStreamBeginCapture(own, cudaStreamCaptureModeGlobal)); GIVES(cudaStreamBeginCapture(own, cudaStreamCaptureModeGlobal), cudaErrorIllegalState);
    append<<<1, 1, 0, own>>>(number, 1);
    OK(cudaEventRecord(fork, own)); OK(cudaStreamWaitEvent(side, fork)); GIVES(cudaEventQuery(fork), cudaErrorCapturedEvent);
    OK(cudaStreamIsCapturing(side, &status)); GIVES(status, cudaStreamCaptureStatusActive); INVALID(cudaStreamIsCapturing(side, 0));
    append<<<1, 1, 0, side>>>(number, 2);
    GIVES(cudaStreamEndCapture(side, &graph), cudaErrorStreamCaptureUnmatched);
    if (joins) cudaEventRecord(join, side), cudaStreamWaitEvent(own, join);
    OK(cudaMemcpyAsync(&result, number, 4, cudaMemcpyDeviceToHost, own));
    GIVES(cudaStreamEndCapture(own, &graph), joins ? cudaSuccess : cudaErrorStreamCaptureUnjoined);
  }
  OK(cudaGraphInstantiate(&executable, graph, 0, 0, 0));
  OK(cudaGraphLaunch(executable, own)); OK(cudaGraphLaunch(executable, own)); OK(cudaStreamSynchronize(own)); GIVES(result, 1212);

  OK(cudaStreamBeginCapture(own, cudaStreamCaptureModeGlobal));
  GIVES(cudaStreamSynchronize(own), cudaErrorStreamCaptureUnsupported);
  GIVES(cudaStreamEndCapture(own, &graph), cudaErrorStreamCaptureInvalidated); HOLDS(!graph);
}

int main() {
  OK(cudaMalloc(&number, 4));
  by_hand(), by_capture();
  puts("passed");
}
