"""Makes in moto what openshift-install and a cluster's operators make, step by step and in their order."""

import json
from collections.abc import Callable
from typing import Any

from front import Clients

POLICY = json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:Get*", "Resource": "*"}]})
BASE = "example.com."


def pairs(tags: dict[str, str]) -> list[dict[str, str]]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def public_zone(aws: Clients) -> str:
    zones = [zone for zone in aws.route53.list_hosted_zones()["HostedZones"] if zone["Name"] == BASE]
    return str((zones or [aws.route53.create_hosted_zone(Name=BASE, CallerReference="base")["HostedZone"]])[0]["Id"])


def point(aws: Clients, zone: str, name: str, target: str) -> None:
    alias = {"HostedZoneId": "Z18D5FSROUN65G", "DNSName": f"{target}.", "EvaluateTargetHealth": False}
    change = {"Action": "UPSERT", "ResourceRecordSet": {"Name": name, "Type": "A", "AliasTarget": alias}}
    aws.route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": [change]})


def refer(aws: Clients, group: str, to: str, port: int, egress: bool = False) -> None:
    rule = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "UserIdGroupPairs": [{"GroupId": to}]}
    authorize = aws.ec2.authorize_security_group_egress if egress else aws.ec2.authorize_security_group_ingress
    authorize(GroupId=group, IpPermissions=[rule])


def launch(aws: Clients, subnet: str, **more: Any) -> str:
    launched = aws.ec2.run_instances(
        ImageId="ami-12c6146b", InstanceType="m6i.xlarge", MinCount=1, MaxCount=1, SubnetId=subnet, **more
    )
    return str(launched["Instances"][0]["InstanceId"])


class Install:
    """With `supplied`, it goes into that VPC and subnet. `bare` leaves out what only the front would remove."""

    def __init__(self, aws: Clients, id: str, supplied: tuple[str, str] | None = None, bare: bool = False) -> None:
        self.aws, self.id, self.bare, self.domain = aws, id, bare, f"{id[:-6]}.{BASE}"
        self.k = {f"kubernetes.io/cluster/{id}": "owned"}
        self.c = {f"sigs.k8s.io/cluster-api-provider-aws/cluster/{id}": "owned"}
        self.groups: dict[str, str] = {}
        self.instances: list[str] = []
        self.vpc, self.subnet = supplied or ("", "")
        network = [self.network, self.subnets, self.gateway, self.addresses, self.nat, self.routes]
        self.steps: list[Callable[[], None]] = [
            self.roles,
            self.image,
            *([self.share] if supplied else network),
            self.security_groups,
            self.balancers,
            self.bucket,
            self.zone,
            self.records,
            self.masters,
            self.operators,
        ]

    def until(self, last: str) -> "Install":
        for step in self.steps[: [step.__name__ for step in self.steps].index(last) + 1]:
            step()
        return self

    def tags(self, kind: str, name: str, tags: dict[str, str] | None = None) -> dict[str, Any]:
        named = {**(tags or self.k | self.c), "Name": f"{self.id}-{name}"}
        return {"TagSpecifications": [{"ResourceType": kind, "Tags": pairs(named)}]}

    def roles(self) -> None:
        for pool in ("master", "worker"):
            role, profile, iam = f"{self.id}-{pool}-role", f"{self.id}-{pool}-profile", self.aws.iam
            iam.create_role(RoleName=role, AssumeRolePolicyDocument=POLICY, Tags=pairs(self.k))
            iam.put_role_policy(RoleName=role, PolicyName="own", PolicyDocument=POLICY)
            iam.create_instance_profile(InstanceProfileName=profile, Tags=pairs(self.k) if pool == "master" else [])
            iam.add_role_to_instance_profile(InstanceProfileName=profile, RoleName=role)

    def image(self) -> None:
        image = self.aws.ec2.register_image(Name=f"{self.id}-master")["ImageId"]
        self.aws.ec2.create_tags(Resources=[image], Tags=pairs(self.k))

    def share(self) -> None:
        self.aws.ec2.create_tags(Resources=[self.subnet], Tags=pairs(dict.fromkeys(self.k, "shared")))

    def network(self) -> None:
        self.vpc = self.aws.ec2.create_vpc(CidrBlock="127.1.0.0/16", **self.tags("vpc", "vpc"))["Vpc"]["VpcId"]

    def subnets(self) -> None:
        def make(name: str, third: int) -> str:
            place = {"VpcId": self.vpc, "CidrBlock": f"127.1.{third}.0/24", "AvailabilityZone": f"{self.aws.region}a"}
            return str(self.aws.ec2.create_subnet(**place, **self.tags("subnet", name))["Subnet"]["SubnetId"])

        self.public, self.subnet = make("subnet-public", 1), make("subnet-private", 2)

    def gateway(self) -> None:
        made = self.aws.ec2.create_internet_gateway(**self.tags("internet-gateway", "igw"))["InternetGateway"]
        self.aws.ec2.attach_internet_gateway(InternetGatewayId=made["InternetGatewayId"], VpcId=self.vpc)

    def addresses(self) -> None:
        self.address = self.aws.ec2.allocate_address(Domain="vpc", **self.tags("elastic-ip", "eip"))["AllocationId"]

    def nat(self) -> None:
        tags = self.tags("natgateway", "nat")
        self.aws.ec2.create_nat_gateway(SubnetId=self.public, AllocationId=self.address, **tags)

    def routes(self) -> None:
        ec2 = self.aws.ec2
        table = ec2.create_route_table(VpcId=self.vpc, **self.tags("route-table", "rt"))["RouteTable"]["RouteTableId"]
        ec2.associate_route_table(RouteTableId=table, SubnetId=self.subnet)
        service = {"ServiceName": f"com.amazonaws.{self.aws.region}.s3", "VpcEndpointType": "Gateway"}
        ec2.create_vpc_endpoint(VpcId=self.vpc, RouteTableIds=[table], **service, **self.tags("vpc-endpoint", "s3"))

    def security_groups(self) -> None:
        for name in ("controlplane", "node", "apiserver-lb", "lb"):
            tags = self.tags("security-group", name, None if name == "lb" else self.c)
            made = self.aws.ec2.create_security_group(
                GroupName=f"{self.id}-{name}", Description=name, VpcId=self.vpc, **tags
            )
            self.groups[name] = made["GroupId"]
        plane, node, api, _ = self.groups.values()
        # Three rules lie on cycles. The other two do not.
        refer(self.aws, plane, node, 22623)
        refer(self.aws, node, plane, 10250)
        refer(self.aws, node, plane, 443, egress=True)
        refer(self.aws, plane, api, 6443)
        refer(self.aws, plane, plane, 2379)

    def interface(self, description: str, group: str) -> None:
        if not self.bare:
            self.aws.ec2.create_network_interface(SubnetId=self.subnet, Description=description, Groups=[group])

    def balancers(self) -> None:
        elb, tags, self.names, self.arns = self.aws.elbv2, pairs(self.k | self.c), {}, {}
        for side in ("int", "ext"):
            name, group = f"{self.id}-{side}", self.groups["apiserver-lb"]
            made = elb.create_load_balancer(
                Name=name, Type="network", Subnets=[self.subnet], SecurityGroups=[group], Tags=tags
            )
            self.names[side], self.arns[side] = (
                made["LoadBalancers"][0][key] for key in ("DNSName", "LoadBalancerArn")
            )
            self.interface(f"ELB net/{name}/0123abcd", group)
            targets = {"Name": f"apiserver-target-{side}{self.id[-5:]}", "Protocol": "TCP", "Port": 6443}
            self.targets = elb.create_target_group(**targets, VpcId=self.vpc, Tags=tags)["TargetGroups"][0][
                "TargetGroupArn"
            ]
            forward = [{"Type": "forward", "TargetGroupArn": self.targets}]
            elb.create_listener(LoadBalancerArn=self.arns[side], Protocol="TCP", Port=6443, DefaultActions=forward)

    def make_bucket(self, name: str) -> None:
        self.aws.s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": self.aws.region})
        self.aws.s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
        for key in ("a", "a", "b"):
            self.aws.s3.put_object(Bucket=name, Key=key, Body=b"data")
        self.aws.s3.delete_object(Bucket=name, Key="b")

    def bucket(self) -> None:
        """Cut off before it is tagged, as the zone is."""
        self.make_bucket(f"openshift-bootstrap-data-{self.id}")

    def zone(self) -> None:
        private = {"VPC": {"VPCRegion": self.aws.region, "VPCId": self.vpc}, "HostedZoneConfig": {"PrivateZone": True}}
        made = self.aws.route53.create_hosted_zone(Name=self.domain, CallerReference=f"{self.id}-b7k2p", **private)
        self.private = made["HostedZone"]["Id"]

    def records(self) -> None:
        tags = pairs(self.k | {"Name": f"{self.id}-int"})
        self.aws.route53.change_tags_for_resource(
            ResourceType="hostedzone", ResourceId=self.private.split("/")[-1], AddTags=tags
        )
        point(self.aws, self.private, f"api.{self.domain}", self.names["int"])
        point(self.aws, self.private, f"api-int.{self.domain}", self.names["int"])
        point(self.aws, public_zone(self.aws), f"api.{self.domain}", self.names["ext"])

    def machine(self, name: str) -> str:
        given = {
            "SecurityGroupIds": [self.groups["controlplane"]],
            "IamInstanceProfile": {"Name": f"{self.id}-master-profile"},
        }
        self.instances.append(launch(self.aws, self.subnet, **given, **self.tags("instance", name)))
        return self.instances[-1]

    def masters(self) -> None:
        self.aws.elbv2.register_targets(
            TargetGroupArn=self.targets, Targets=[{"Id": self.machine("bootstrap"), "Port": 6443}]
        )
        self.machine("master-0")

    def operators(self) -> None:
        aws, tags, user = self.aws, pairs(self.k), f"{self.id}-openshift-image-registry-x7k2p"
        aws.elbv2.register_targets(TargetGroupArn=self.targets, Targets=[{"Id": self.instances[1], "Port": 6443}])
        self.machine("worker-a")
        aws.iam.create_user(UserName=user, Tags=tags)
        aws.iam.create_access_key(UserName=user)
        aws.iam.put_user_policy(UserName=user, PolicyName="own", PolicyDocument=POLICY)
        self.make_bucket(f"{self.id}-image-registry-abc")
        aws.s3.put_bucket_tagging(Bucket=f"{self.id}-image-registry-abc", Tagging={"TagSet": tags})
        listener = [{"Protocol": "TCP", "LoadBalancerPort": 443, "InstancePort": 30443}]
        name, group = f"a0123{self.id[-5:]}", self.groups["lb"]
        router = aws.elb.create_load_balancer(
            LoadBalancerName=name, Listeners=listener, Subnets=[self.subnet], SecurityGroups=[group], Tags=tags
        )
        self.interface(f"ELB {name}", group)
        for zone in (self.private, public_zone(aws)):
            point(aws, zone, f"*.apps.{self.domain}", f"dualstack.{router['DNSName']}")
        volume = aws.ec2.create_volume(
            AvailabilityZone=f"{aws.region}a",
            Size=1,
            **self.tags("volume", "dynamic-pvc", self.k | {"KubernetesCluster": self.id}),
        )
        aws.ec2.create_snapshot(VolumeId=volume["VolumeId"], **self.tags("snapshot", "backup", self.k))
        system = aws.efs.create_file_system(CreationToken=self.id, Tags=tags)["FileSystemId"]
        aws.efs.create_mount_target(FileSystemId=system, SubnetId=self.subnet, SecurityGroups=[self.groups["node"]])


def everything(aws: Clients) -> list[str]:
    """All that the account holds in the region, in every detail, as lines that can be compared."""
    ec2 = aws.ec2
    kinds = "vpcs subnets security_groups security_group_rules network_interfaces addresses nat_gateways volumes"
    kinds += " internet_gateways route_tables vpc_endpoints instances"
    answers = [getattr(ec2, f"describe_{kind}")() for kind in kinds.split()]
    answers += [ec2.describe_images(Owners=["self"]), ec2.describe_snapshots(OwnerIds=["123456789012"])]
    answers += [
        aws.elbv2.describe_load_balancers(),
        aws.elbv2.describe_target_groups(),
        aws.elb.describe_load_balancers(),
    ]
    answers += [aws.iam.list_roles(), aws.iam.list_instance_profiles(), aws.iam.list_users(), aws.s3.list_buckets()]
    answers += [aws.efs.describe_file_systems(), aws.route53.list_hosted_zones()]
    answers += [aws.route53.list_resource_record_sets(HostedZoneId=zone["Id"]) for zone in answers[-1]["HostedZones"]]
    items = [item for answer in answers for value in answer.values() if isinstance(value, list) for item in value]
    for item in items:
        # A file system's size bears the time of asking.
        item.pop("SizeInBytes", None)
    vpcs = {vpc["VpcId"] for vpc in answers[0]["Vpcs"]}
    groups = {group["GroupId"] for group in answers[2]["SecurityGroups"] if group["VpcId"] in vpcs}

    def is_there(item: Any) -> bool:
        state = item["Instances"][0]["State"]["Name"] if "ReservationId" in item else item.get("State")
        # moto keeps the default group of a deleted VPC, and the rules of deleted groups.
        is_orphan = (item.get("GroupName") == "default" or "IsEgress" in item) and item["GroupId"] not in groups
        return state not in ("deleted", "terminated") and not is_orphan

    return sorted(json.dumps(item, default=str, sort_keys=True) for item in items if is_there(item))
