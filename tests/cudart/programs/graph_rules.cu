// Rules of memory nodes, edge data, updates and capture that the manual leaves open.
#include "show.cuh"

#define S(x) do { cudaError_t e = (x); cudaGetLastError(); printf("%s: %s\n", #x, cudaGetErrorName(e)); } while (0)
__global__ void put(int *p, int v) { *p = v; }
int *d; cudaStream_t s;
cudaGraph_t fresh() { cudaGraph_t g; cudaGraphCreate(&g, 0); return g; }
cudaGraphNode_t kernel_in(cudaGraph_t g, int value = 1, cudaGraphNode_t *after = nullptr) {
  void *args[] = {&d, &value}; cudaKernelNodeParams k = {(void *)put, 1, 1, 0, args, nullptr};
  cudaGraphNode_t n; cudaGraphAddKernelNode(&n, g, after, after != nullptr, &k); return n;
}
cudaMemAllocNodeParams wanted() {
  cudaMemAllocNodeParams p = {}; p.poolProps.allocType = cudaMemAllocationTypePinned;
  p.poolProps.location = {cudaMemLocationTypeDevice, 0}; p.bytesize = 4; return p;
}
int main() {
  setvbuf(stdout, nullptr, _IONBF, 0);
  cudaMalloc(&d, 64); cudaStreamCreate(&s);
  cudaGraphNode_t a, b, f, f2; cudaGraphExec_t x; cudaGraphExecUpdateResultInfo info; size_t n;
  puts("-- memory nodes");
  cudaGraph_t g = fresh(); auto p = wanted(); cudaGraphAddMemAllocNode(&a, g, nullptr, 0, &p); b = kernel_in(g, 1, &a);
  S(cudaGraphRemoveDependencies(g, &a, &b, nullptr, 1));
  S(cudaGraphDestroyNode(b));
  g = fresh(); p = wanted(); cudaGraphAddMemAllocNode(&a, g, nullptr, 0, &p);
  S(cudaGraphAddMemFreeNode(&f, g, &a, 1, p.dptr));
  S(cudaGraphAddMemFreeNode(&f2, g, &f, 1, p.dptr));
  g = fresh(); p = wanted(); cudaGraphAddMemAllocNode(&a, g, nullptr, 0, &p);
  S(cudaGraphAddMemFreeNode(&f, g, nullptr, 0, p.dptr));
  g = fresh(); p = wanted(); p.poolProps.allocType = cudaMemAllocationTypeInvalid;
  S(cudaGraphAddMemAllocNode(&a, g, nullptr, 0, &p));
  p = wanted(); p.poolProps.handleTypes = cudaMemHandleTypePosixFileDescriptor;
  S(cudaGraphAddMemAllocNode(&a, g, nullptr, 0, &p));
  puts("-- sixty 2 GiB temporaries in a row in one graph, each freed before the next (never launched)");
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); cudaError_t e = cudaSuccess; void *first = nullptr,
      *q = nullptr; int i = 0;
  for (; i < 60 && !e; i++) { e = cudaMallocAsync(&q, 2ull << 30, s); if (!i) first = q; if (!e) cudaFreeAsync(q, s); }
  printf("%s at temporary %d; address reused %d\n", cudaGetErrorName(e), i, q == first);
  cudaStreamEndCapture(s, &g); cudaGraphDestroy(g); cudaGetLastError();
  puts("-- edge data");
  g = fresh(); a = kernel_in(g); b = kernel_in(g);
  cudaGraphEdgeData edge = {}; edge.type = cudaGraphDependencyTypeProgrammatic;
  edge.from_port = cudaGraphKernelNodePortProgrammatic;
  S(cudaGraphAddDependencies(g, &a, &b, &edge, 1));
  n = 1; S(cudaGraphGetEdges(g, &f, &f2, nullptr, &n));
  n = 1; S(cudaGraphNodeGetDependencies(b, &f, nullptr, &n));
  cudaGraphAddEmptyNode(&f, g, nullptr, 0); S(cudaGraphAddDependencies(g, &f, &b, &edge, 1));
  puts("-- updates");
  g = fresh(); a = kernel_in(g); cudaGraphInstantiate(&x, g);
  cudaGraph_t h = fresh(); b = kernel_in(h); cudaLaunchAttributeValue v = {}; v.cooperative = 1;
  cudaGraphKernelNodeSetAttribute(b, cudaLaunchAttributeCooperative, &v);
  S(cudaGraphExecUpdate(x, h, &info)); printf("  to cooperative: result %d\n", info.result);
  g = fresh(); a = kernel_in(g); cudaGraphInstantiate(&x, g, cudaGraphInstantiateFlagUseNodePriority);
  h = fresh(); b = kernel_in(h); v = {}; v.priority = -1;
  cudaGraphKernelNodeSetAttribute(b, cudaLaunchAttributePriority, &v);
  S(cudaGraphExecUpdate(x, h, &info)); printf("  other priority: result %d\n", info.result);
  // one shape (root -> middle, and a lone node), with the nodes added in another order
  g = fresh(); a = kernel_in(g); kernel_in(g, 2, &a); kernel_in(g, 3); cudaGraphInstantiate(&x, g);
  h = fresh(); a = kernel_in(h); kernel_in(h, 3); kernel_in(h, 2, &a);
  S(cudaGraphExecUpdate(x, h, &info)); printf("  added in another order: result %d\n", info.result);
  g = fresh(); a = kernel_in(g); kernel_in(g, 2, &a); cudaGraphInstantiate(&x, g);
  h = fresh(); b = kernel_in(h, 2); a = kernel_in(h); cudaGraphAddDependencies(h, &a, &b, nullptr, 1);
  S(cudaGraphExecUpdate(x, h, &info)); printf("  a chain whose nodes were added backwards: result %d\n", info.result);
  puts("-- capture");
  cudaStream_t urgent; cudaStreamCreateWithPriority(&urgent, 0, -2);
  cudaStreamBeginCapture(urgent, cudaStreamCaptureModeGlobal); put<<<1, 1, 0, urgent>>>(d, 1);
  cudaStreamEndCapture(urgent, &g);
  n = 1; cudaGraphGetNodes(g, &a, &n); cudaGraphKernelNodeGetAttribute(a, cudaLaunchAttributePriority, &v);
  printf("priority of a node captured in a stream of priority -2: %d\n", v.priority);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); cudaMallocAsync(&q, 4, s); cudaFreeAsync(q, s);
  cudaStreamEndCapture(s, &g);
  n = 1; cudaGraphGetRootNodes(g, &a, &n); cudaGraphMemAllocNodeGetParams(a, &p);
  printf("captured allocation: allocType %d, location type %d\n", p.poolProps.allocType, p.poolProps.location.type);
  cudaEvent_t never; cudaEventCreate(&never);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); S(cudaStreamWaitEvent(s, never));
  S(cudaStreamEndCapture(s, &g));
  return 0;
}
#undef S
