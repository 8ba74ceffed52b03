// nvcc: -lcuda
#include "show.cuh"

int main() {
    start();
    volatile unsigned *host;
    static unsigned pageable;
    cuMemAllocHost((void **)&host, 64), *host = 0;
    ROW("attributes", for (int i : {92, 93, 94, 98, 102, 122, 123}) { int v = -1; cuDeviceGetAttribute(&v, (CUdevice_attribute)i, 0); CODE(v); });
    ROW("write flags", for (int i : {0, 1, 2, 4}) CODE(cuStreamWriteValue32(stream, words, 5, i)));
    ROW("wait flags", for (int i : {0, 1, 2, 3, 4, 1 << 30}) CODE(cuStreamWaitValue32(stream, words, 5, i)));
    for (CUdeviceptr at : {0ull, words + 9, words + 12, (CUdeviceptr)&pageable})
        ROW("addresses", CODE(cuStreamWriteValue32(stream, at, 0, 0)); CODE(cuStreamWaitValue32(stream, at, 0, 0)); CODE(cuStreamWriteValue64(stream, at, 0, 0)));
    SHOW(cuStreamWaitValue32(stream, words, 0xFFFFFFF0, CU_STREAM_WAIT_VALUE_GEQ));
    SHOW(cuStreamSynchronize(stream));
    launch(add, words + 32, 0, stream), cuStreamSynchronize(stream);
    SHOW(cuStreamWaitValue32(stream, (CUdeviceptr)host, 1, CU_STREAM_WAIT_VALUE_EQ));
    SHOW(cuStreamWriteValue64(stream, (CUdeviceptr)(host + 2), 9ull << 32, 0));
    ROW("query", for (int i = 0; i < 5; i++) CODE(cuStreamQuery(stream)));
    *host = 1;
    SHOW(cuStreamSynchronize(stream));
    VALUE(host[3]);
    CUstreamBatchMemOpParams ops[257] = {};
    SHOW(cuStreamBatchMemOp(stream, 1, ops, 0));
    for (auto &op : ops) op.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32, op.writeValue.address = words, op.writeValue.value = 11;
    ROW("counts", for (int n : {0, 1, 255, 256, 257}) CODE(cuStreamBatchMemOp(stream, n, ops, 0)));
    SHOW(cuStreamBatchMemOp(stream, 1, ops, 1));
    ROW("operations", for (int i : {3, 6, 7}) { ops[9] = {}; ops[9].operation = (CUstreamBatchMemOpType)i; CODE(cuStreamBatchMemOp(stream, 1, ops + 9, 0)); });
    ROW("barrier flags", for (int i : {1, 2}) { ops[9].operation = CU_STREAM_MEM_OP_BARRIER; ops[9].memoryBarrier.flags = i; CODE(cuStreamBatchMemOp(stream, 1, ops + 9, 0)); });
    VALUE(fetch(words));
    CUgraph graph;
    CUgraphExec exec;
    CUgraphNode nodes[4], node;
    CUgraphNodeType type;
    CUDA_BATCH_MEM_OP_NODE_PARAMS params;
    size_t count = 4;
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    SHOW(cuStreamWriteValue32(stream, words, 21, 0));
    SHOW(cuStreamWaitValue32(stream, words, 1, 0));
    SHOW(cuStreamEndCapture(stream, &graph));
    cuGraphGetNodes(graph, nodes, &count), cuGraphNodeGetType(nodes[0], &type);
    VALUE(count), VALUE(type);
    SHOW(cuGraphBatchMemOpNodeGetParams(nodes[0], &params));
    VALUE(params.ctx == context), VALUE(params.count), VALUE(params.paramArray->operation), VALUE(params.paramArray->writeValue.value);
    SHOW(cuGraphInstantiate(&exec, graph, 0));
    SHOW(cuGraphLaunch(exec, stream));
    VALUE(fetch(words));
    params.paramArray = ops;
    SHOW(cuGraphExecBatchMemOpNodeSetParams(exec, nodes[0], &params));
    cuGraphLaunch(exec, stream);
    VALUE(fetch(words));
    SHOW(cuGraphExecBatchMemOpNodeSetParams(exec, nodes[1], &params));
    params.count = 2;
    SHOW(cuGraphExecBatchMemOpNodeSetParams(exec, nodes[0], &params));
    SHOW(cuGraphBatchMemOpNodeSetParams(nodes[0], &params));
    SHOW(cuGraphNodeSetEnabled(exec, nodes[0], 0));
    SHOW(cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &params));
    params.ctx = nullptr;
    SHOW(cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &params));
    return 0;
}
