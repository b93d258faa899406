package protos

import anypb "google.golang.org/protobuf/types/known/anypb"
import context "context"
import durationpb "google.golang.org/protobuf/types/known/durationpb"
import grpc "google.golang.org/grpc"
import protoreflect "google.golang.org/protobuf/reflect/protoreflect"
import timestamppb "google.golang.org/protobuf/types/known/timestamppb"

type CleanupRequest struct {
	_ [0]func()
}

func (*CleanupRequest) Reset()                             { panic(0) }
func (*CleanupRequest) String() string                     { panic(0) }
func (*CleanupRequest) ProtoMessage()                      { panic(0) }
func (*CleanupRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*CleanupRequest) Descriptor() ([]byte, []int)        { panic(0) }

type CleanupResponse struct {
	_ [0]func()
}

func (*CleanupResponse) Reset()                             { panic(0) }
func (*CleanupResponse) String() string                     { panic(0) }
func (*CleanupResponse) ProtoMessage()                      { panic(0) }
func (*CleanupResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*CleanupResponse) Descriptor() ([]byte, []int)        { panic(0) }

type CloudProviderClient interface {
	Cleanup(ctx context.Context, in *CleanupRequest, opts ...grpc.CallOption) (*CleanupResponse, error)
	GPULabel(ctx context.Context, in *GPULabelRequest, opts ...grpc.CallOption) (*GPULabelResponse, error)
	GetAvailableGPUTypes(ctx context.Context, in *GetAvailableGPUTypesRequest, opts ...grpc.CallOption) (*GetAvailableGPUTypesResponse, error)
	NodeGroupDecreaseTargetSize(ctx context.Context, in *NodeGroupDecreaseTargetSizeRequest, opts ...grpc.CallOption) (*NodeGroupDecreaseTargetSizeResponse, error)
	NodeGroupDeleteNodes(ctx context.Context, in *NodeGroupDeleteNodesRequest, opts ...grpc.CallOption) (*NodeGroupDeleteNodesResponse, error)
	NodeGroupForNode(ctx context.Context, in *NodeGroupForNodeRequest, opts ...grpc.CallOption) (*NodeGroupForNodeResponse, error)
	NodeGroupGetOptions(ctx context.Context, in *NodeGroupAutoscalingOptionsRequest, opts ...grpc.CallOption) (*NodeGroupAutoscalingOptionsResponse, error)
	NodeGroupIncreaseSize(ctx context.Context, in *NodeGroupIncreaseSizeRequest, opts ...grpc.CallOption) (*NodeGroupIncreaseSizeResponse, error)
	NodeGroupNodes(ctx context.Context, in *NodeGroupNodesRequest, opts ...grpc.CallOption) (*NodeGroupNodesResponse, error)
	NodeGroupTargetSize(ctx context.Context, in *NodeGroupTargetSizeRequest, opts ...grpc.CallOption) (*NodeGroupTargetSizeResponse, error)
	NodeGroupTemplateNodeInfo(ctx context.Context, in *NodeGroupTemplateNodeInfoRequest, opts ...grpc.CallOption) (*NodeGroupTemplateNodeInfoResponse, error)
	NodeGroups(ctx context.Context, in *NodeGroupsRequest, opts ...grpc.CallOption) (*NodeGroupsResponse, error)
	PricingNodePrice(ctx context.Context, in *PricingNodePriceRequest, opts ...grpc.CallOption) (*PricingNodePriceResponse, error)
	PricingPodPrice(ctx context.Context, in *PricingPodPriceRequest, opts ...grpc.CallOption) (*PricingPodPriceResponse, error)
	Refresh(ctx context.Context, in *RefreshRequest, opts ...grpc.CallOption) (*RefreshResponse, error)
}
type CloudProviderServer interface {
	Cleanup(context.Context, *CleanupRequest) (*CleanupResponse, error)
	GPULabel(context.Context, *GPULabelRequest) (*GPULabelResponse, error)
	GetAvailableGPUTypes(context.Context, *GetAvailableGPUTypesRequest) (*GetAvailableGPUTypesResponse, error)
	NodeGroupDecreaseTargetSize(context.Context, *NodeGroupDecreaseTargetSizeRequest) (*NodeGroupDecreaseTargetSizeResponse, error)
	NodeGroupDeleteNodes(context.Context, *NodeGroupDeleteNodesRequest) (*NodeGroupDeleteNodesResponse, error)
	NodeGroupForNode(context.Context, *NodeGroupForNodeRequest) (*NodeGroupForNodeResponse, error)
	NodeGroupGetOptions(context.Context, *NodeGroupAutoscalingOptionsRequest) (*NodeGroupAutoscalingOptionsResponse, error)
	NodeGroupIncreaseSize(context.Context, *NodeGroupIncreaseSizeRequest) (*NodeGroupIncreaseSizeResponse, error)
	NodeGroupNodes(context.Context, *NodeGroupNodesRequest) (*NodeGroupNodesResponse, error)
	NodeGroupTargetSize(context.Context, *NodeGroupTargetSizeRequest) (*NodeGroupTargetSizeResponse, error)
	NodeGroupTemplateNodeInfo(context.Context, *NodeGroupTemplateNodeInfoRequest) (*NodeGroupTemplateNodeInfoResponse, error)
	NodeGroups(context.Context, *NodeGroupsRequest) (*NodeGroupsResponse, error)
	PricingNodePrice(context.Context, *PricingNodePriceRequest) (*PricingNodePriceResponse, error)
	PricingPodPrice(context.Context, *PricingPodPriceRequest) (*PricingPodPriceResponse, error)
	Refresh(context.Context, *RefreshRequest) (*RefreshResponse, error)
	mustEmbedUnimplementedCloudProviderServer()
}

const CloudProvider_Cleanup_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/Cleanup"
const CloudProvider_GPULabel_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/GPULabel"
const CloudProvider_GetAvailableGPUTypes_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/GetAvailableGPUTypes"
const CloudProvider_NodeGroupDecreaseTargetSize_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/NodeGroupDecreaseTargetSize"
const CloudProvider_NodeGroupDeleteNodes_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/NodeGroupDeleteNodes"
const CloudProvider_NodeGroupForNode_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/NodeGroupForNode"
const CloudProvider_NodeGroupGetOptions_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/NodeGroupGetOptions"
const CloudProvider_NodeGroupIncreaseSize_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/NodeGroupIncreaseSize"
const CloudProvider_NodeGroupNodes_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/NodeGroupNodes"
const CloudProvider_NodeGroupTargetSize_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/NodeGroupTargetSize"
const CloudProvider_NodeGroupTemplateNodeInfo_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/NodeGroupTemplateNodeInfo"
const CloudProvider_NodeGroups_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/NodeGroups"
const CloudProvider_PricingNodePrice_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/PricingNodePrice"
const CloudProvider_PricingPodPrice_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/PricingPodPrice"
const CloudProvider_Refresh_FullMethodName = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/Refresh"

var CloudProvider_ServiceDesc grpc.ServiceDesc

type ExternalGrpcNode struct {
	ProviderID  string
	Name        string
	Labels      map[string]string
	Annotations map[string]string
	_           [0]func()
}

func (*ExternalGrpcNode) Reset()                             { panic(0) }
func (*ExternalGrpcNode) String() string                     { panic(0) }
func (*ExternalGrpcNode) ProtoMessage()                      { panic(0) }
func (*ExternalGrpcNode) ProtoReflect() protoreflect.Message { panic(0) }
func (*ExternalGrpcNode) Descriptor() ([]byte, []int)        { panic(0) }
func (*ExternalGrpcNode) GetProviderID() string              { panic(0) }
func (*ExternalGrpcNode) GetName() string                    { panic(0) }
func (*ExternalGrpcNode) GetLabels() map[string]string       { panic(0) }
func (*ExternalGrpcNode) GetAnnotations() map[string]string  { panic(0) }

var File_externalgrpc_proto protoreflect.FileDescriptor

type GPULabelRequest struct {
	_ [0]func()
}

func (*GPULabelRequest) Reset()                             { panic(0) }
func (*GPULabelRequest) String() string                     { panic(0) }
func (*GPULabelRequest) ProtoMessage()                      { panic(0) }
func (*GPULabelRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*GPULabelRequest) Descriptor() ([]byte, []int)        { panic(0) }

type GPULabelResponse struct {
	Label string
	_     [0]func()
}

func (*GPULabelResponse) Reset()                             { panic(0) }
func (*GPULabelResponse) String() string                     { panic(0) }
func (*GPULabelResponse) ProtoMessage()                      { panic(0) }
func (*GPULabelResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*GPULabelResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*GPULabelResponse) GetLabel() string                   { panic(0) }

type GetAvailableGPUTypesRequest struct {
	_ [0]func()
}

func (*GetAvailableGPUTypesRequest) Reset()                             { panic(0) }
func (*GetAvailableGPUTypesRequest) String() string                     { panic(0) }
func (*GetAvailableGPUTypesRequest) ProtoMessage()                      { panic(0) }
func (*GetAvailableGPUTypesRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*GetAvailableGPUTypesRequest) Descriptor() ([]byte, []int)        { panic(0) }

type GetAvailableGPUTypesResponse struct {
	GpuTypes map[string]*anypb.Any
	_        [0]func()
}

func (*GetAvailableGPUTypesResponse) Reset()                             { panic(0) }
func (*GetAvailableGPUTypesResponse) String() string                     { panic(0) }
func (*GetAvailableGPUTypesResponse) ProtoMessage()                      { panic(0) }
func (*GetAvailableGPUTypesResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*GetAvailableGPUTypesResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*GetAvailableGPUTypesResponse) GetGpuTypes() map[string]*anypb.Any { panic(0) }

type Instance struct {
	Id     string
	Status *InstanceStatus
	_      [0]func()
}

func (*Instance) Reset()                             { panic(0) }
func (*Instance) String() string                     { panic(0) }
func (*Instance) ProtoMessage()                      { panic(0) }
func (*Instance) ProtoReflect() protoreflect.Message { panic(0) }
func (*Instance) Descriptor() ([]byte, []int)        { panic(0) }
func (*Instance) GetId() string                      { panic(0) }
func (*Instance) GetStatus() *InstanceStatus         { panic(0) }

type InstanceErrorInfo struct {
	ErrorCode          string
	ErrorMessage       string
	InstanceErrorClass int32
	_                  [0]func()
}

func (*InstanceErrorInfo) Reset()                             { panic(0) }
func (*InstanceErrorInfo) String() string                     { panic(0) }
func (*InstanceErrorInfo) ProtoMessage()                      { panic(0) }
func (*InstanceErrorInfo) ProtoReflect() protoreflect.Message { panic(0) }
func (*InstanceErrorInfo) Descriptor() ([]byte, []int)        { panic(0) }
func (*InstanceErrorInfo) GetErrorCode() string               { panic(0) }
func (*InstanceErrorInfo) GetErrorMessage() string            { panic(0) }
func (*InstanceErrorInfo) GetInstanceErrorClass() int32       { panic(0) }

type InstanceStatus struct {
	InstanceState InstanceStatus_InstanceState
	ErrorInfo     *InstanceErrorInfo
	_             [0]func()
}

func (*InstanceStatus) Reset()                                         { panic(0) }
func (*InstanceStatus) String() string                                 { panic(0) }
func (*InstanceStatus) ProtoMessage()                                  { panic(0) }
func (*InstanceStatus) ProtoReflect() protoreflect.Message             { panic(0) }
func (*InstanceStatus) Descriptor() ([]byte, []int)                    { panic(0) }
func (*InstanceStatus) GetInstanceState() InstanceStatus_InstanceState { panic(0) }
func (*InstanceStatus) GetErrorInfo() *InstanceErrorInfo               { panic(0) }

type InstanceStatus_InstanceState int32

func (InstanceStatus_InstanceState) Enum() *InstanceStatus_InstanceState     { panic(0) }
func (InstanceStatus_InstanceState) String() string                          { panic(0) }
func (InstanceStatus_InstanceState) Descriptor() protoreflect.EnumDescriptor { panic(0) }
func (InstanceStatus_InstanceState) Type() protoreflect.EnumType             { panic(0) }
func (InstanceStatus_InstanceState) Number() protoreflect.EnumNumber         { panic(0) }
func (InstanceStatus_InstanceState) EnumDescriptor() ([]byte, []int)         { panic(0) }

var InstanceStatus_InstanceState_name map[int32]string
var InstanceStatus_InstanceState_value map[string]int32

const InstanceStatus_instanceCreating InstanceStatus_InstanceState = 2
const InstanceStatus_instanceDeleting InstanceStatus_InstanceState = 3
const InstanceStatus_instanceRunning InstanceStatus_InstanceState = 1
const InstanceStatus_unspecified InstanceStatus_InstanceState = 0

func NewCloudProviderClient(cc grpc.ClientConnInterface) CloudProviderClient { panic(0) }

type NodeGroup struct {
	Id      string
	MinSize int32
	MaxSize int32
	Debug   string
	_       [0]func()
}

func (*NodeGroup) Reset()                             { panic(0) }
func (*NodeGroup) String() string                     { panic(0) }
func (*NodeGroup) ProtoMessage()                      { panic(0) }
func (*NodeGroup) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroup) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroup) GetId() string                      { panic(0) }
func (*NodeGroup) GetMinSize() int32                  { panic(0) }
func (*NodeGroup) GetMaxSize() int32                  { panic(0) }
func (*NodeGroup) GetDebug() string                   { panic(0) }

type NodeGroupAutoscalingOptions struct {
	ScaleDownUtilizationThreshold    float64
	ScaleDownGpuUtilizationThreshold float64
	ScaleDownUnneededTime            []byte
	ScaleDownUnreadyTime             []byte
	MaxNodeProvisionTime             []byte
	ZeroOrMaxNodeScaling             bool
	IgnoreDaemonSetsUtilization      bool
	ScaleDownUnneededDuration        *durationpb.Duration
	ScaleDownUnreadyDuration         *durationpb.Duration
	MaxNodeProvisionDuration         *durationpb.Duration
	_                                [0]func()
}

func (*NodeGroupAutoscalingOptions) Reset()                                             { panic(0) }
func (*NodeGroupAutoscalingOptions) String() string                                     { panic(0) }
func (*NodeGroupAutoscalingOptions) ProtoMessage()                                      { panic(0) }
func (*NodeGroupAutoscalingOptions) ProtoReflect() protoreflect.Message                 { panic(0) }
func (*NodeGroupAutoscalingOptions) Descriptor() ([]byte, []int)                        { panic(0) }
func (*NodeGroupAutoscalingOptions) GetScaleDownUtilizationThreshold() float64          { panic(0) }
func (*NodeGroupAutoscalingOptions) GetScaleDownGpuUtilizationThreshold() float64       { panic(0) }
func (*NodeGroupAutoscalingOptions) GetScaleDownUnneededTime() []byte                   { panic(0) }
func (*NodeGroupAutoscalingOptions) GetScaleDownUnreadyTime() []byte                    { panic(0) }
func (*NodeGroupAutoscalingOptions) GetMaxNodeProvisionTime() []byte                    { panic(0) }
func (*NodeGroupAutoscalingOptions) GetZeroOrMaxNodeScaling() bool                      { panic(0) }
func (*NodeGroupAutoscalingOptions) GetIgnoreDaemonSetsUtilization() bool               { panic(0) }
func (*NodeGroupAutoscalingOptions) GetScaleDownUnneededDuration() *durationpb.Duration { panic(0) }
func (*NodeGroupAutoscalingOptions) GetScaleDownUnreadyDuration() *durationpb.Duration  { panic(0) }
func (*NodeGroupAutoscalingOptions) GetMaxNodeProvisionDuration() *durationpb.Duration  { panic(0) }

type NodeGroupAutoscalingOptionsRequest struct {
	Id       string
	Defaults *NodeGroupAutoscalingOptions
	_        [0]func()
}

func (*NodeGroupAutoscalingOptionsRequest) Reset()                                    { panic(0) }
func (*NodeGroupAutoscalingOptionsRequest) String() string                            { panic(0) }
func (*NodeGroupAutoscalingOptionsRequest) ProtoMessage()                             { panic(0) }
func (*NodeGroupAutoscalingOptionsRequest) ProtoReflect() protoreflect.Message        { panic(0) }
func (*NodeGroupAutoscalingOptionsRequest) Descriptor() ([]byte, []int)               { panic(0) }
func (*NodeGroupAutoscalingOptionsRequest) GetId() string                             { panic(0) }
func (*NodeGroupAutoscalingOptionsRequest) GetDefaults() *NodeGroupAutoscalingOptions { panic(0) }

type NodeGroupAutoscalingOptionsResponse struct {
	NodeGroupAutoscalingOptions *NodeGroupAutoscalingOptions
	_                           [0]func()
}

func (*NodeGroupAutoscalingOptionsResponse) Reset()                             { panic(0) }
func (*NodeGroupAutoscalingOptionsResponse) String() string                     { panic(0) }
func (*NodeGroupAutoscalingOptionsResponse) ProtoMessage()                      { panic(0) }
func (*NodeGroupAutoscalingOptionsResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupAutoscalingOptionsResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupAutoscalingOptionsResponse) GetNodeGroupAutoscalingOptions() *NodeGroupAutoscalingOptions {
	panic(0)
}

type NodeGroupDecreaseTargetSizeRequest struct {
	Delta int32
	Id    string
	_     [0]func()
}

func (*NodeGroupDecreaseTargetSizeRequest) Reset()                             { panic(0) }
func (*NodeGroupDecreaseTargetSizeRequest) String() string                     { panic(0) }
func (*NodeGroupDecreaseTargetSizeRequest) ProtoMessage()                      { panic(0) }
func (*NodeGroupDecreaseTargetSizeRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupDecreaseTargetSizeRequest) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupDecreaseTargetSizeRequest) GetDelta() int32                    { panic(0) }
func (*NodeGroupDecreaseTargetSizeRequest) GetId() string                      { panic(0) }

type NodeGroupDecreaseTargetSizeResponse struct {
	_ [0]func()
}

func (*NodeGroupDecreaseTargetSizeResponse) Reset()                             { panic(0) }
func (*NodeGroupDecreaseTargetSizeResponse) String() string                     { panic(0) }
func (*NodeGroupDecreaseTargetSizeResponse) ProtoMessage()                      { panic(0) }
func (*NodeGroupDecreaseTargetSizeResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupDecreaseTargetSizeResponse) Descriptor() ([]byte, []int)        { panic(0) }

type NodeGroupDeleteNodesRequest struct {
	Nodes []*ExternalGrpcNode
	Id    string
	_     [0]func()
}

func (*NodeGroupDeleteNodesRequest) Reset()                             { panic(0) }
func (*NodeGroupDeleteNodesRequest) String() string                     { panic(0) }
func (*NodeGroupDeleteNodesRequest) ProtoMessage()                      { panic(0) }
func (*NodeGroupDeleteNodesRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupDeleteNodesRequest) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupDeleteNodesRequest) GetNodes() []*ExternalGrpcNode      { panic(0) }
func (*NodeGroupDeleteNodesRequest) GetId() string                      { panic(0) }

type NodeGroupDeleteNodesResponse struct {
	_ [0]func()
}

func (*NodeGroupDeleteNodesResponse) Reset()                             { panic(0) }
func (*NodeGroupDeleteNodesResponse) String() string                     { panic(0) }
func (*NodeGroupDeleteNodesResponse) ProtoMessage()                      { panic(0) }
func (*NodeGroupDeleteNodesResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupDeleteNodesResponse) Descriptor() ([]byte, []int)        { panic(0) }

type NodeGroupForNodeRequest struct {
	Node *ExternalGrpcNode
	_    [0]func()
}

func (*NodeGroupForNodeRequest) Reset()                             { panic(0) }
func (*NodeGroupForNodeRequest) String() string                     { panic(0) }
func (*NodeGroupForNodeRequest) ProtoMessage()                      { panic(0) }
func (*NodeGroupForNodeRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupForNodeRequest) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupForNodeRequest) GetNode() *ExternalGrpcNode         { panic(0) }

type NodeGroupForNodeResponse struct {
	NodeGroup *NodeGroup
	_         [0]func()
}

func (*NodeGroupForNodeResponse) Reset()                             { panic(0) }
func (*NodeGroupForNodeResponse) String() string                     { panic(0) }
func (*NodeGroupForNodeResponse) ProtoMessage()                      { panic(0) }
func (*NodeGroupForNodeResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupForNodeResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupForNodeResponse) GetNodeGroup() *NodeGroup           { panic(0) }

type NodeGroupIncreaseSizeRequest struct {
	Delta int32
	Id    string
	_     [0]func()
}

func (*NodeGroupIncreaseSizeRequest) Reset()                             { panic(0) }
func (*NodeGroupIncreaseSizeRequest) String() string                     { panic(0) }
func (*NodeGroupIncreaseSizeRequest) ProtoMessage()                      { panic(0) }
func (*NodeGroupIncreaseSizeRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupIncreaseSizeRequest) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupIncreaseSizeRequest) GetDelta() int32                    { panic(0) }
func (*NodeGroupIncreaseSizeRequest) GetId() string                      { panic(0) }

type NodeGroupIncreaseSizeResponse struct {
	_ [0]func()
}

func (*NodeGroupIncreaseSizeResponse) Reset()                             { panic(0) }
func (*NodeGroupIncreaseSizeResponse) String() string                     { panic(0) }
func (*NodeGroupIncreaseSizeResponse) ProtoMessage()                      { panic(0) }
func (*NodeGroupIncreaseSizeResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupIncreaseSizeResponse) Descriptor() ([]byte, []int)        { panic(0) }

type NodeGroupNodesRequest struct {
	Id string
	_  [0]func()
}

func (*NodeGroupNodesRequest) Reset()                             { panic(0) }
func (*NodeGroupNodesRequest) String() string                     { panic(0) }
func (*NodeGroupNodesRequest) ProtoMessage()                      { panic(0) }
func (*NodeGroupNodesRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupNodesRequest) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupNodesRequest) GetId() string                      { panic(0) }

type NodeGroupNodesResponse struct {
	Instances []*Instance
	_         [0]func()
}

func (*NodeGroupNodesResponse) Reset()                             { panic(0) }
func (*NodeGroupNodesResponse) String() string                     { panic(0) }
func (*NodeGroupNodesResponse) ProtoMessage()                      { panic(0) }
func (*NodeGroupNodesResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupNodesResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupNodesResponse) GetInstances() []*Instance          { panic(0) }

type NodeGroupTargetSizeRequest struct {
	Id string
	_  [0]func()
}

func (*NodeGroupTargetSizeRequest) Reset()                             { panic(0) }
func (*NodeGroupTargetSizeRequest) String() string                     { panic(0) }
func (*NodeGroupTargetSizeRequest) ProtoMessage()                      { panic(0) }
func (*NodeGroupTargetSizeRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupTargetSizeRequest) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupTargetSizeRequest) GetId() string                      { panic(0) }

type NodeGroupTargetSizeResponse struct {
	TargetSize int32
	_          [0]func()
}

func (*NodeGroupTargetSizeResponse) Reset()                             { panic(0) }
func (*NodeGroupTargetSizeResponse) String() string                     { panic(0) }
func (*NodeGroupTargetSizeResponse) ProtoMessage()                      { panic(0) }
func (*NodeGroupTargetSizeResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupTargetSizeResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupTargetSizeResponse) GetTargetSize() int32               { panic(0) }

type NodeGroupTemplateNodeInfoRequest struct {
	Id string
	_  [0]func()
}

func (*NodeGroupTemplateNodeInfoRequest) Reset()                             { panic(0) }
func (*NodeGroupTemplateNodeInfoRequest) String() string                     { panic(0) }
func (*NodeGroupTemplateNodeInfoRequest) ProtoMessage()                      { panic(0) }
func (*NodeGroupTemplateNodeInfoRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupTemplateNodeInfoRequest) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupTemplateNodeInfoRequest) GetId() string                      { panic(0) }

type NodeGroupTemplateNodeInfoResponse struct {
	NodeInfo  []byte
	NodeBytes []byte
	_         [0]func()
}

func (*NodeGroupTemplateNodeInfoResponse) Reset()                             { panic(0) }
func (*NodeGroupTemplateNodeInfoResponse) String() string                     { panic(0) }
func (*NodeGroupTemplateNodeInfoResponse) ProtoMessage()                      { panic(0) }
func (*NodeGroupTemplateNodeInfoResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupTemplateNodeInfoResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupTemplateNodeInfoResponse) GetNodeInfo() []byte                { panic(0) }
func (*NodeGroupTemplateNodeInfoResponse) GetNodeBytes() []byte               { panic(0) }

type NodeGroupsRequest struct {
	_ [0]func()
}

func (*NodeGroupsRequest) Reset()                             { panic(0) }
func (*NodeGroupsRequest) String() string                     { panic(0) }
func (*NodeGroupsRequest) ProtoMessage()                      { panic(0) }
func (*NodeGroupsRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupsRequest) Descriptor() ([]byte, []int)        { panic(0) }

type NodeGroupsResponse struct {
	NodeGroups []*NodeGroup
	_          [0]func()
}

func (*NodeGroupsResponse) Reset()                             { panic(0) }
func (*NodeGroupsResponse) String() string                     { panic(0) }
func (*NodeGroupsResponse) ProtoMessage()                      { panic(0) }
func (*NodeGroupsResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*NodeGroupsResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*NodeGroupsResponse) GetNodeGroups() []*NodeGroup        { panic(0) }

type PricingNodePriceRequest struct {
	Node           *ExternalGrpcNode
	StartTime      []byte
	EndTime        []byte
	StartTimestamp *timestamppb.Timestamp
	EndTimestamp   *timestamppb.Timestamp
	_              [0]func()
}

func (*PricingNodePriceRequest) Reset()                                    { panic(0) }
func (*PricingNodePriceRequest) String() string                            { panic(0) }
func (*PricingNodePriceRequest) ProtoMessage()                             { panic(0) }
func (*PricingNodePriceRequest) ProtoReflect() protoreflect.Message        { panic(0) }
func (*PricingNodePriceRequest) Descriptor() ([]byte, []int)               { panic(0) }
func (*PricingNodePriceRequest) GetNode() *ExternalGrpcNode                { panic(0) }
func (*PricingNodePriceRequest) GetStartTime() []byte                      { panic(0) }
func (*PricingNodePriceRequest) GetEndTime() []byte                        { panic(0) }
func (*PricingNodePriceRequest) GetStartTimestamp() *timestamppb.Timestamp { panic(0) }
func (*PricingNodePriceRequest) GetEndTimestamp() *timestamppb.Timestamp   { panic(0) }

type PricingNodePriceResponse struct {
	Price float64
	_     [0]func()
}

func (*PricingNodePriceResponse) Reset()                             { panic(0) }
func (*PricingNodePriceResponse) String() string                     { panic(0) }
func (*PricingNodePriceResponse) ProtoMessage()                      { panic(0) }
func (*PricingNodePriceResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*PricingNodePriceResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*PricingNodePriceResponse) GetPrice() float64                  { panic(0) }

type PricingPodPriceRequest struct {
	Pod            []byte
	StartTime      []byte
	EndTime        []byte
	PodBytes       []byte
	StartTimestamp *timestamppb.Timestamp
	EndTimestamp   *timestamppb.Timestamp
	_              [0]func()
}

func (*PricingPodPriceRequest) Reset()                                    { panic(0) }
func (*PricingPodPriceRequest) String() string                            { panic(0) }
func (*PricingPodPriceRequest) ProtoMessage()                             { panic(0) }
func (*PricingPodPriceRequest) ProtoReflect() protoreflect.Message        { panic(0) }
func (*PricingPodPriceRequest) Descriptor() ([]byte, []int)               { panic(0) }
func (*PricingPodPriceRequest) GetPod() []byte                            { panic(0) }
func (*PricingPodPriceRequest) GetStartTime() []byte                      { panic(0) }
func (*PricingPodPriceRequest) GetEndTime() []byte                        { panic(0) }
func (*PricingPodPriceRequest) GetPodBytes() []byte                       { panic(0) }
func (*PricingPodPriceRequest) GetStartTimestamp() *timestamppb.Timestamp { panic(0) }
func (*PricingPodPriceRequest) GetEndTimestamp() *timestamppb.Timestamp   { panic(0) }

type PricingPodPriceResponse struct {
	Price float64
	_     [0]func()
}

func (*PricingPodPriceResponse) Reset()                             { panic(0) }
func (*PricingPodPriceResponse) String() string                     { panic(0) }
func (*PricingPodPriceResponse) ProtoMessage()                      { panic(0) }
func (*PricingPodPriceResponse) ProtoReflect() protoreflect.Message { panic(0) }
func (*PricingPodPriceResponse) Descriptor() ([]byte, []int)        { panic(0) }
func (*PricingPodPriceResponse) GetPrice() float64                  { panic(0) }

type RefreshRequest struct {
	_ [0]func()
}

func (*RefreshRequest) Reset()                             { panic(0) }
func (*RefreshRequest) String() string                     { panic(0) }
func (*RefreshRequest) ProtoMessage()                      { panic(0) }
func (*RefreshRequest) ProtoReflect() protoreflect.Message { panic(0) }
func (*RefreshRequest) Descriptor() ([]byte, []int)        { panic(0) }

type RefreshResponse struct {
	_ [0]func()
}

func (*RefreshResponse) Reset()                                                    { panic(0) }
func (*RefreshResponse) String() string                                            { panic(0) }
func (*RefreshResponse) ProtoMessage()                                             { panic(0) }
func (*RefreshResponse) ProtoReflect() protoreflect.Message                        { panic(0) }
func (*RefreshResponse) Descriptor() ([]byte, []int)                               { panic(0) }
func RegisterCloudProviderServer(s grpc.ServiceRegistrar, srv CloudProviderServer) { panic(0) }

type UnimplementedCloudProviderServer struct {
}

func (UnimplementedCloudProviderServer) NodeGroups(context.Context, *NodeGroupsRequest) (*NodeGroupsResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) NodeGroupForNode(context.Context, *NodeGroupForNodeRequest) (*NodeGroupForNodeResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) PricingNodePrice(context.Context, *PricingNodePriceRequest) (*PricingNodePriceResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) PricingPodPrice(context.Context, *PricingPodPriceRequest) (*PricingPodPriceResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) GPULabel(context.Context, *GPULabelRequest) (*GPULabelResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) GetAvailableGPUTypes(context.Context, *GetAvailableGPUTypesRequest) (*GetAvailableGPUTypesResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) Cleanup(context.Context, *CleanupRequest) (*CleanupResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) Refresh(context.Context, *RefreshRequest) (*RefreshResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) NodeGroupTargetSize(context.Context, *NodeGroupTargetSizeRequest) (*NodeGroupTargetSizeResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) NodeGroupIncreaseSize(context.Context, *NodeGroupIncreaseSizeRequest) (*NodeGroupIncreaseSizeResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) NodeGroupDeleteNodes(context.Context, *NodeGroupDeleteNodesRequest) (*NodeGroupDeleteNodesResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) NodeGroupDecreaseTargetSize(context.Context, *NodeGroupDecreaseTargetSizeRequest) (*NodeGroupDecreaseTargetSizeResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) NodeGroupNodes(context.Context, *NodeGroupNodesRequest) (*NodeGroupNodesResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) NodeGroupTemplateNodeInfo(context.Context, *NodeGroupTemplateNodeInfoRequest) (*NodeGroupTemplateNodeInfoResponse, error) {
	panic(0)
}
func (UnimplementedCloudProviderServer) NodeGroupGetOptions(context.Context, *NodeGroupAutoscalingOptionsRequest) (*NodeGroupAutoscalingOptionsResponse, error) {
	panic(0)
}

type UnsafeCloudProviderServer interface{ mustEmbedUnimplementedCloudProviderServer() }
