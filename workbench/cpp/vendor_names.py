"""Names from the vendor's reference that our headers leave out, beyond those in asc/ops/missing.py.

They only decide whose fault a failed build is. A name that the headers gain may stay here: it stops counting.
"""

# Functions, types, constants and macros.
NAMES = """
    ASCEND_QUANT_DEFAULT_CFG ASC_CPU_LOG ASC_CPU_LOG_DEBUG
    ASC_CPU_LOG_ERROR ASC_CPU_LOG_INFO ASC_CPU_LOG_WARNING ASC_DEFAULT_L13D_FMATRIX_CONFIG_VALUE
    ASC_DEFAULT_LOAD3D_V2_CONFIG_VALUE ASC_DEFAULT_NDIM_PAD_COUNT_CONFIG_VALUE ASC_FILL_VALUE_DEFAULT_VALUE
    ASC_STORE_ATOMIC_DEFAULT_VALUE AbsSub AddrReg AdjustSoftMaxRes AippChannelPaddingParams
    AippColorSpaceConvParams AippDataTypeConvParams AippInputFormat AippPaddingParams AippParams
    AippSingleLineParams AippSwapParams AllocMutexID Ands AntiQuantShapeInfo AntiQuantize Arange AscendCUtils
    AscendDeQuantConfig AscendDeQuantParam AscendDeQuantPolicy AscendQuantConfig AscendQuantParam
    AscendQuantPolicy Async AtanAlgo AtanConfig AtomicAdd AtomicCas AtomicDtype AtomicExch AtomicMax AtomicMin
    AtomicOp BaseGlobalTensor BaseLocalTensor BatchMatmulGetTmpBufSize BatchMatmulGetTmpBufSizeV2
    BatchMatmulTiling BatchMode BatchOutMode BinaryConfig BinaryDefaultType BitwiseAnd BitwiseAndConfig
    BitwiseNot BitwiseNotConfig BitwiseOr BitwiseOrConfig BitwiseXor BitwiseXorConfig BlockMode
    BroadCastVecToMM BroadcastTiling CFG_COLUMN_MAJOR CONV2D_DILATION
    CONV2D_IMG_SIZE CONV2D_KERNEL_SIZE CONV2D_PAD CONV2D_STRIDE CONV3D_CFG_DEFAULT COPY_TILING_WITH_ARRAY
    COPY_TILING_WITH_STRUCT CastDequant CheckLocalMemoryIA CheckLocalMemoryIAParam Clamp
    ClampConfig ClearSpr ContextBuilder Conv2dParams Conv2dTilling Conv3DBackpropFilter Conv3DBackpropInput
    Conv3DBpFilterCfg Conv3DBpFilterIntf Conv3DBpInputCfg Conv3DBpInputIntf Conv3DBpInputTiling
    Conv3DBpInputTilingBase Conv3dBpFilterTiling Conv3dBpFilterTilingBase Conv3dCfg Conv3dConfig Conv3dIntf
    Conv3dIntfExt Conv3dParam Conv3dTiling Conv3dTilingBase ConvBpContext ConvConfig ConvDataType ConvFormat
    ConvParam ConvType CosAlgo CosConfig CountBitsCntSameAsSignBit CountLeadingZero CreateCubeResGroup
    CubeGroupMsgHead CubeMsgState CubeResGroupHandle CumSumAlgorithm CumSumConfig CumSumInfo DEFAULT_BLK_NUM
    DEVICE_IMPL_OP_OPTILING DT_FLOAT8_E4M3FN DT_FLOAT8_E5M2 DT_HIFLOAT8 DT_INT4 DT_UINT16 DT_UINT32 DT_UINT64
    DataCachePreload DataCopyCO12DstParams DataCopyL1ToUB DataCopyMVType DataStoreBarrier DataSyncBarrier
    DeInterleave DeQuantMode DeqScale DequantParams DequantType Dequantize DivAlgo DivConfig Divs Dn2NzParams
    DropOutShapeInfo DumpAccChkPoint EXTERN_IMPL_BUFPOOL EncodeTilingKey ErfAlgo ErfConfig ExpAlgo ExpConfig
    ExpSub FMOD_ITERATION_NUM_MAX FalseType Fill FixpipeParamsArch3510 Fma FmaConfig FmatrixMode FmodAlgo
    FmodConfig FusedMulAddRelu GET_TILING_DATA_PTR_WITH_STRUCT GatherMaskMode GatherRepeatParams GemmTiling
    GetArchVersion GetBatchNormNDTilingInfo GetBitCount GetBroadcastTilingInfo
    GetConfusionTransposeOnlyTilingInfo GetConfusionTransposeTilingInfo GetConv2dTiling GetCtrlSpr
    GetDataBlockSizeInBytes GetDeepNormTilingInfo GetGemmTiling GetGroupNormNDTilingInfo
    GetICachePreloadStatus GetLayerNormGradBetaNDTilingInfo GetLayerNormGradNDTilingInfo
    GetMrgSortResult GetProgramCounter
    GetReduceRepeatMaxMinSpr GetRuntimeUBSize GetSFFValue GetSaturationFlag GetSortLen
    GetSortOffset GetSpr GetSsbufBaseAddr GetStoreAtomicConfig
    GetTransposeTilingInfo GetUBSizeInBytes GetVecLen GroupBarrier HCCL_GROUP_ID_0 HF32Mode HF32TransMode
    Hccl HcclCMDType HcclDataType HcclHandle HcclReduceOp HcclServerConfig HcclServerType Hypot
    ICachePreLoad INVALID_HANDLE_ID IS_RESER_LOAD3D_DEFAULT_CONFIG
    InitConstValueParams InitDetermineComputeWorkspace IntegerSequence Interleave IsBasicBlockInSoftMax
    IsEqual IsFinite IsInf IsInfConfig IsNan IsNanConfig IsResetLoad3dConfig IterateMode IterateOrder
    KernelMetaType KernelRunContextHolder KfcWorkspace LayerNormGrad LayerNormGradBeta
    LayerNormGradBetaTiling LayerNormGradShapeInfo LayerNormGradTiling
    LnAlgo LnConfig Load2DBitModeConfig0 Load2DBitModeConfig1
    Load2DBitModeParam Load3DBitModeConfig0 Load3DBitModeConfig1 Load3DBitModeParam LoadData2DMxParams
    LoadData2DParamsV2 LoadData2dTransposeParamsV2 LoadData3DParamsV1 LoadData3DParamsV2Pro
    LoadDataRepeatParam LoadDataRepeatParamWithStride LoadDataUnzip LoadDataWithSparse LoadDataWithStride
    LoadImageToLocal LoadImageToLocalParams LoadUnzipIndex LogicalAnd LogicalAndConfig
    LogicalAnds LogicalAndsConfig LogicalNot LogicalNotConfig LogicalOr LogicalOrConfig LogicalOrs
    LogicalOrsConfig LogicalXor LogicalXorConfig LoopMode LoopModeParams MASK_PLACEHOLDER MC2_BUFFER_LOCATION
    GetMMConfig GetMatmulApiTiling MatmulCallBackFunc MatmulPolicy
    MakeIntegerSequence MaskMergeMode MaskMode MaskPattern MaskReg MatmulApiStaticTiling
    MatmulBatchParams MatmulConfigMode MatmulFuncParams
    MatmulGetTmpBufSize MatmulGetTmpBufSizeV2 MatmulQuantParams MatmulShapeParams MatrixMadType MatrixOffset
    MatrixTraverse Mc2CcTilingConfig MeanParams MemDsbT MetricsProfStart MetricsProfStop MicroAPI
    MmadBitModeConfig0 MmadBitModeParams MmadMx MmadWithSparse MrgSort4Info MrgSortSrcList MulAddRelu Mull
    MulsCast MultiCoreMatmulGetTmpBufSize MultiCoreMatmulGetTmpBufSizeV2 Mutex MutexID
    NCHW_CONV_ADDR_LIST_SIZE NdDmaConfig NdDmaDci NdDmaLoopInfo NdDmaParams Neg Nop Normalize NormalizeConfig
    NormalizePara NotifyNextBlock NumericLimits Nz2DnParams Nz2NdParams Nz2NdParamsFull OpTilingRegistry Ors
    PadParams PadTilingFunc PaddingMode PairReduce PhiloxCounter PhiloxKey PhiloxRandom PhiloxRandomParams
    PipeMode PostLiteral Prelu PrimT Quantize QuantizeConfig QuantizeParams QuantizePolicy
    REGISTER_NONE_TILING ReadGmByPassDCache ReciprocalAlgo ReciprocalConfig ReduceAll ReduceAny
    ReduceDataBlock ReduceMean ReducePairElem ReducePattern ReduceProd ReduceRepeat ReduceType ReduceXorSum
    Reg RegLayout RegTensor ReleaseMutexID ResetCtrlSpr ResetLoopModePara Rint RintConfig RsqrtAlgo
    RsqrtConfig SK_BIND SatMode SaturationMode ScalarCountLeadingZero
    ScalarGetCountOfValue ScalarGetSFFValue ScheduleType SelectWithBytesMaskShapeInfo SetAippFunctions
    SetCtrlSpr SetFMatrixBitModeConfig0 SetFMatrixBitModeParams SetFixPipeAddr
    SetFixPipeClipRelu SetFixpipeNz2ndFlag SetFixpipePreQuantFlag SetHF32TransMode
    SetHcclContext SetLoadDataBoundary SetLoadDataPaddingValue SetLoadDataRepeat SetLoadDataRepeatWithStride
    SetLoopModePara SetMMLayoutTransform SetNextTaskStart SetStoreAtomicConfig
    SinAlgo SinConfig SinCos SinCosConfig SkSystemArgs SliceInfo SoftMaxFlashTilingFunc
    SoftMaxFlashV3TilingFunc SoftMaxGradTilingFunc SoftMaxParams
    SoftmaxFlashV3 SoftmaxGradFront SortConfig SortType SpecialPurposeReg SqrtAlgo SqrtConfig
    SumParams SyncAllConfig SysTilingTempBufSize TBufHandle TBuffAddr TILING_KEY_LIST TQueConfig TQueSync
    TRACE_START TRACE_STOP TTagType TanhAlgo TanhConfig TensorTrait TilingDeclareParams
    TilingSelectParams TopKAlgo TopKConfig TopKInfo TopKMode TopKOrder TopKTilingFunc TransData
    TransDataConfig TransDataParams TransDataTo5HDParams TransformParams TransposeParamsExt TransposeType Trap
    TrueType Truncate UnPadParams UnPadTilingFunc UnalignRegForLoad UnalignRegForStore VA_REG_ARRAY_LEN
    VdeqInfo VectorPadding WFFINALIZE_DEFAULT_CFG WFUPDATE_DEFAULT_CFG WaitPreBlock WaitPreTaskEnd
    WelfordFinalize WelfordFinalizeConfig WelfordFinalizePara WelfordUpdate WelfordUpdateConfig
    WelfordUpdateParam Where WriteGmByPassDCache add_const add_const_t add_cv add_cv_t add_lvalue_reference
    add_lvalue_reference_t add_pointer add_rvalue_reference add_rvalue_reference_t add_volatile add_volatile_t
    ascMutexExecuteMode complex32 complex64 false_type fp4x2_e1m2_t fp4x2_e2m1_t fp8_e4m3fn_t fp8_e5m2_t
    fp8_e8m0_t index_sequence int4x2_t integral_constant is_array is_base_of is_const is_layout
    is_pointer is_reference is_tensorTrait is_void make_index_sequence remove_const remove_const_t remove_cv
    remove_pointer remove_pointer_t remove_reference remove_volatile remove_volatile_t true_type
""".split()  # noqa: SIM905

# Whole families: the sizes of the library's scratch, its default settings, and the C interface.
FAMILIES = (
    r"Get[A-Z]\w*(?:(?:Max|Min)TmpSize|TmpBufferFactorSize)|Get(?:Concat|Silu|Sort|Swish)TmpSize"
    r"|DEFAULT_\w+_CONFIG|asc_\w+"
    r"|acl(?:mdl|op|prof|rtc|dvpp)[A-Z]\w*|aclrt(?:Binary|Bin|Func|LaunchKernel|LaunchCallback|Subscribe|Notify)\w*"
    r"|aclrt(?:GetMemInfo|GetDeviceInfo|Memcpy2d|Memcpy2dAsync|MallocCached|HostRegister|QueryEventStatus|StreamQuery)"
)

# Members of the classes, structs and enums that we do have.
MEMBERS = {
    "BinaryRepeatParams": "blockNumber repeatStrideMode strideSizeMode",
    "BrcbRepeatParams": "blockNumber repeatStrideMode strideSizeMode",
    "CO2Layout": "COLUMN_MAJOR",
    "CacheMode": "CACHE_MODE_PERSISTENT",
    "CoreMemType": "BT FB RESERVED",
    "DataFormat": "FRACTAL_Z_3D NCDHW NDC1HWC0",
    "FixpipeConfig": "isToUB",
    "LocalTensor": "GetPosition GetUserTag Print SetAddrWithOffset SetUserTag ToFile",
    "Matmul": "AsyncGetTensorC GetBatchC GetBatchTensorC GetOffsetC IterateBatch IterateNBatch SetAntiQuantScalar "
    "SetAntiQuantVector SetBatchNum SetHF32 SetSelfDefineData SetSparseIndex SetUserDefInfo WaitGetTensorC "
    "WaitIterateBatch",
    "MatmulConfig": "basicK basicM basicN batchMode doIBShareNorm doMTE2Preload doSpecialBasicBlock doSpecialMDL "
    "enUnitFlag enVecND2NZ enableEnd enableGetTensorC enableInit enableQuantVector enableSetBias enableSetOrgShape "
    "enableSetTail isNBatch iterateMode iterateOrder scheduleType singleCoreK singleCoreM singleCoreN",
    "MmadParams": "disableGemv",
    "OpAICoreDef": "LaunchWithZeroEleOutputTensors SetOpSelectFormat SetOpSpecInfo SetOpSupportInfo "
    "SetParamGeneralize",
    "OpDef": "AICPU EnableFallBack FormatMatchMode HostCPU MC2",
    "OpParamDef": "DataTypeForBinQuery FormatForBinQuery InitValue ScalarList To Version",
    "PlatformAscendC": "GetCoreMemBw GetCoreNumVector GetCurNpuArch "
    "GetResCubeGroupWorkSpaceSize GetResGroupBarrierWorkSpaceSize GetVecRegLen "
    "ReserveLocalMemory",
    "RoundMode": "CAST_HYBRID",
    "TPipe": "AllocMutexID DestroyWithoutPipeAll GetBaseAddr Init InitSpmBuffer "
    "ReadSpmBuffer ReleaseMutexID WriteSpmBuffer",
    "TPosition": "C2PIPE2LOCAL SHM SPM TSCM",
    "TilingContext": "GetDeterministic GetDynamicInputDesc "
    "GetDynamicInputTensor GetOptionalInputDesc GetOptionalInputTensor "
    "GetRequiredInputTensor SetAicpuBlockDim SetLocalMemorySize",
    "UnaryRepeatParams": "blockNumber halfBlock repeatStrideMode strideSizeMode",
}

# The numbers of arguments of further forms of the calls that we do have.
ARGUMENT_COUNTS = {
    "Axpy": (5,),
    "Exp": (4,),
    "Fixpipe": (4,),
    "Gather": (7,),
    "ShiftRight": (7,),
}
