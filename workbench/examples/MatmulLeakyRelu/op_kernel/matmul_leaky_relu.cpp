// y = LeakyRelu(a @ b + bias). The cube core makes one base block at a time, and a vector core finishes it.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "matmul_leaky_relu_tiling.h"
using namespace AscendC;

using Input = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Block = MatmulType<TPosition::VECIN, CubeFormat::ND, float>;
using Bias = MatmulType<TPosition::GM, CubeFormat::ND, float>;

class Layer {
public:
    Matmul<Input, Input, Block, Bias> product;

    // The vector cores share out the rows first. The last share on each axis may be short.
    __aicore__ inline void Init(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR y, const LayerTiling& tiling, TPipe& pipe) {
        plan = tiling.cube;
        slope = tiling.slope;
        const int32_t sharesDown = Ceil(plan.M, plan.singleCoreM);
        const int64_t firstRow = GetBlockIdx() % sharesDown * plan.singleCoreM;
        const int64_t firstColumn = GetBlockIdx() / sharesDown * plan.singleCoreN;
        rows = min(plan.singleCoreM, plan.M - firstRow);
        columns = min(plan.singleCoreN, plan.N - firstColumn);

        aGm.SetGlobalBuffer((__gm__ half*)a + firstRow * plan.Ka);
        bGm.SetGlobalBuffer((__gm__ half*)b + firstColumn);
        biasGm.SetGlobalBuffer((__gm__ float*)bias + firstColumn);
        yGm.SetGlobalBuffer((__gm__ float*)y + firstRow * plan.N + firstColumn);
        pipe.InitBuffer(outY, 2, plan.baseM * plan.baseN * sizeof(float));
    }

    // The host asked for FIRSTM, so the blocks come down one strip of stepN columns after another.
    __aicore__ inline void Process() {
        product.SetTail(rows, columns);
        product.SetTensorA(aGm);
        product.SetTensorB(bGm);
        product.SetBias(biasGm);
        const int32_t stripWidth = plan.stepN * plan.baseN;
        for (int32_t strip = 0; strip < columns; strip += stripWidth) {
            const int32_t stripEnd = min(strip + stripWidth, columns);
            for (int32_t row = 0; row < rows; row += plan.baseM) {
                for (int32_t column = strip; column < stripEnd; column += plan.baseN) {
                    product.Iterate();
                    Finish(row, column);
                }
            }
        }
        product.End();
    }

private:
    // A block arrives packed at its own width, which is a multiple of 32 B as the host has checked N.
    __aicore__ inline void Finish(int32_t row, int32_t column) {
        const uint16_t height = min(plan.baseM, rows - row);
        const uint32_t width = min(plan.baseN, columns - column);
        LocalTensor<float> block = outY.AllocTensor<float>();
        product.GetTensorC(block, 0, true);
        LeakyRelu(block, block, slope, height * width);
        outY.EnQue(block);

        block = outY.DeQue<float>();
        const uint32_t rowBytes = width * sizeof(float);
        const uint32_t gapBytes = (plan.N - width) * sizeof(float);
        DataCopyPad(yGm[int64_t(row) * plan.N + column], block, DataCopyExtParams{height, rowBytes, 0, gapBytes, 0});
        outY.FreeTensor(block);
    }

    TCubeTiling plan;
    float slope;
    int32_t rows, columns;  // of this core's share
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> biasGm, yGm;
    TQue<TPosition::VECOUT, 1> outY;
};

extern "C" __global__ __aicore__ void matmul_leaky_relu(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                                        GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    REGISTER_TILING_DEFAULT(LayerTiling);
    GET_TILING_DATA(data, tiling);
    TPipe pipe;
    Layer layer;
    // The cube core returns here, and serves its two vector cores. All that follows is their code.
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), layer.product, &data.cube);
    if (GetBlockIdx() >= data.cube.usedCoreNum) return;
    layer.Init(a, b, bias, y, data, pipe);
    layer.Process();
}
