"""What is dead goes whole, however the install or the sweep was cut off."""

import json
import time
from collections import Counter

import pytest
from botocore.exceptions import ClientError
from front import DELAY, Clients
from installer import Install, everything, public_zone

DEAD = "dev-b7k2p"
STEPS = [step.__name__ for step in Install(Clients(""), DEAD).steps]


def test_a_full_account_has_room_after_one_sweep_and_the_live_cluster_is_untouched(front, aws, sweep):
    # The earlier attempts had the same name, and the live cluster has taken their public record over.
    public_zone(aws)
    before_all = Counter(everything(aws))
    dead = [
        Install(aws, name).until(last)
        for name, last in [(DEAD, "records"), ("dev-c8l4q", "nat"), ("qa-d9m5r", "records")]
    ]
    of_the_dead = Counter(everything(aws)) - before_all
    Install(aws, "dev-zzzzz").until("operators")
    front.let_a_day_pass()
    before = Counter(everything(aws))
    sweep("--quota", code=1, says="It would after `refloat sweep --region us-west-2` has removed")
    vpcs = json.loads(sweep("--quota", "-o", "json", code=1))["quotas"][0]
    assert vpcs == {"what": "VPCs", "code": "L-F678F1CE", "limit": 5, "used": 5, "needed": 1, "freed": 3}

    sweep("--dry-run", says="refloat sweep dev-zzzzz --region us-west-2 --allow destructive")
    sweep(code=2, says="Account 123456789012, us-west-2")
    assert front.writes == []
    front.throttle_every = 9
    sweep("--yes", says="Swept qa-d9m5r")
    front.throttle_every = 0

    def but_counts(lines):
        return sorted(line for line in lines if '"CallerReference": "base"' not in line)

    assert but_counts(everything(aws)) == but_counts((before - of_the_dead).elements())
    assert len(aws.ec2.describe_vpcs()["Vpcs"]) == 2
    revoked = [given["GroupId"] for action, given in front.writes if action.startswith("Revoke")]
    on_cycles = [one.groups[name] for one in dead if one.groups for name in ("controlplane", "node", "node")]
    assert sorted(revoked) == sorted(on_cycles)
    sweep("--quota", says="The next install fits.")
    sweep("--yes", says="Nothing goes; 1 install kept.")


@pytest.mark.parametrize("last", STEPS)
def test_an_install_that_was_cut_off_goes_whole(front, aws, sweep, last):
    public_zone(aws)
    before = everything(aws)
    install = Install(aws, DEAD).until(last)
    front.let_a_day_pass()
    sweep("--yes", *([DEAD, "--allow", "destructive"] if install.instances else []), says=f"Swept {DEAD}")
    assert everything(aws) == before


def test_it_completes_on_bare_moto(front, aws, sweep):
    public_zone(aws)
    before = everything(aws)
    Install(aws, DEAD, bare=True).until("operators")
    Install(aws, "qa-d9m5r", bare=True).until("records")
    sweep.environment["AWS_ENDPOINT_URL"] = front.plain_url
    sweep("--quota", says="fits the limits that are known")
    sweep("--yes", "--min-age", "0", says="Swept qa-d9m5r")
    sweep("--yes", DEAD, "--allow", "destructive", says=f"Swept {DEAD}")
    assert everything(aws) == before


@pytest.mark.parametrize("last", ["records", "masters"])
def test_a_sweep_that_is_killed_after_each_write_finishes(front, aws, sweep, last):
    public_zone(aws)
    before = everything(aws)
    install = Install(aws, DEAD).until(last)
    front.let_a_day_pass()
    arguments = ["--yes", *([DEAD, "--allow", "destructive"] if install.instances else [])]
    for kills in range(200):
        seen, process = {json.dumps(write) for write in front.writes}, sweep.start(*arguments)

        count = len(front.writes)

        def kill_after_a_new_write(action, seen=seen, count=count, process=process):
            if any(not given or json.dumps((name, given)) not in seen for name, given in front.writes[count:]):
                process.kill()

        front.on_call = kill_after_a_new_write
        said = process.communicate()
        if process.returncode >= 0:
            break
    print(f"killed {kills} times")
    assert process.returncode == 0 and kills > 20, said
    assert everything(aws) == before


def test_what_a_dying_cluster_makes_goes_too_but_a_dead_one_that_stirs_is_left(front, aws, sweep):
    public_zone(aws)
    before = everything(aws)
    install = Install(aws, DEAD).until("records")
    front.let_a_day_pass()

    def once(trigger, count, act):
        calls = []
        front.on_call = lambda action: action == trigger and (calls.append(1) or len(calls) == count) and act()

    # Roles are listed once in each reading, and instances in several pages after that.
    once("ListRoles", 2, lambda: install.machine("master-0"))
    sweep("--yes", code=1, says=f"Not finished: {DEAD}, after 0 steps")
    assert front.writes == []
    once("TerminateInstances", 1, lambda: install.machine("worker-new"))
    sweep("--yes", DEAD, "--allow", "destructive", says="worker-new")
    assert everything(aws) == before


def test_a_delete_that_stays_blocked_is_named_and_the_rest_that_can_go_goes(front, aws, sweep):
    install = Install(aws, DEAD).until("bucket")
    front.let_a_day_pass()
    late = []

    def block(action):
        if action == "DeleteLoadBalancer" and not late:
            late.append(aws.ec2.create_network_interface(SubnetId=install.public)["NetworkInterface"])

    front.on_call = block
    out = sweep("--yes", "--timeout", "30s", code=1, says="DependencyViolation")
    assert late[0]["NetworkInterfaceId"] in out and aws.s3.list_buckets()["Buckets"] == []
    assert len(aws.iam.list_roles()["Roles"]) == 2, "they date what is left"
    aws.ec2.delete_network_interface(NetworkInterfaceId=late[0]["NetworkInterfaceId"])
    front.denied = {"DeleteVpc"}
    sweep("--yes", code=1, says="is still there: UnauthorizedOperation")
    front.denied = set()
    sweep("--yes", says=f"Swept {DEAD}")


@pytest.mark.parametrize("skipped", ["nothing", "revoking", "waiting"])
@pytest.mark.parametrize("is_bare", [False, True])
def test_the_front_fails_a_careless_sweeper_that_bare_moto_lets_pass(front, aws, skipped, is_bare, monkeypatch):
    install = Install(aws, DEAD).until("security_groups")
    ec2 = aws.ec2 if is_bare else Clients(front.url).ec2
    # So long that no slow machine waits it out by accident.
    monkeypatch.setattr("front.DELAY", 600 if skipped == "waiting" else DELAY)

    def careless():
        ec2.delete_nat_gateway(NatGatewayId=aws.ec2.describe_nat_gateways()["NatGateways"][0]["NatGatewayId"])
        time.sleep(0 if skipped == "waiting" else DELAY + 0.2)
        ec2.release_address(AllocationId=install.address)
        for rule in aws.ec2.describe_security_group_rules()["SecurityGroupRules"]:
            if "ReferencedGroupInfo" in rule and skipped != "revoking":
                revoke = ec2.revoke_security_group_egress if rule["IsEgress"] else ec2.revoke_security_group_ingress
                revoke(GroupId=rule["GroupId"], SecurityGroupRuleIds=[rule["SecurityGroupRuleId"]])
        for group in install.groups.values():
            ec2.delete_security_group(GroupId=group)

    if is_bare or skipped == "nothing":
        careless()
    else:
        with pytest.raises(ClientError, match="DependencyViolation" if skipped == "revoking" else "AuthFailure"):
            careless()
