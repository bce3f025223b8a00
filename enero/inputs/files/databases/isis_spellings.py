"""How each vendor prints an IS-IS database. `isis.py` and `isis_tlvs.py` give the fields meaning."""

# ruff: noqa: E501

from enero.inputs.files.databases.spellings import Spellings

_LSP = r"<lsp:id>-<fragment:hex>"
_SYSTEM = r"[0-9a-fA-F]{4}\.[0-9a-fA-F]{4}\.[0-9a-fA-F]{4}"

_COMMON = rf"""
{_LSP}[ *+]{{0,4}}(?:<frr:n> )?0x<sequence:hex> 0x<:hex> <hold:text> <attached:n>/\d/<overloaded:n>(?:/\d)?(?: ?\(\d+\))?
IS-IS (?i:level[- ])<level:n> (?i:link.state database):?(?: ?\(\d+\))?
LSP ?ID .*
Hostname ?: <host:word>(?: Length : \d+)?
(?:TE )?Router (?:ID|(?i:cap\w*)) ?: <router_id:ip>(?:[ ,].*)?
(?:IP|IPv4 Interface) Address ?: <address:ip>
(?:Local )?Interface IP Address(?:\(es\))? ?: <local:ip>
(?:Neighbor IP|IP Neighbor|Remote Interface IP) Address(?:\(es\))? ?: <remote:ip>
(?:Local |Global )?(?:Interface IP[vV]6|IPv6 Interface) Address(?:\(es\))? ?: <local6:ip6>
(?:(?:Neighbor|Remote Interface) IP[vV]6|IPv6 Neighbor) Address(?:\(es\))? ?: <remote6:ip6>
(?:Local Interface|Link Local|Local link) ID ?: <index:n>(?:,? Remote Interface ID: <far_index:n>)?
(?:Remote Interface|Link Remote|Remote link) ID ?: <far_index:n>
Segment Routing: .*(?:SRGB|Global Block) Base: <srgb:n> Range: <srgb_size:n>
(?:SR )?Prefix-SID Index: <sid:n>, Algorithm: ?<algorithm:text>,(?: Flags:)?<flags:text>
[\w ]{{0,30}}(?:SRLG|Shared Risk Link Group)[\w ()]{{0,20}}: (?:Neighbor )?<risks_of:id>
(?:SRLGs:|SRLG Values:)(?: <risks:text>)?
(?=(?:(?:\[\d+\]: )?\d+\b,? ?)+$)<risks:text>
IPv6 (?:Address|(?:TE )?Router ID) ?: <loopback6:ip6>
SRv6 Locator: (?:MT )?(?:\(<:text>\) )?<locator:ip6>/<locator_bits:n>(?: <about:text>)?
(?:Area [Aa]ddress(?:es)?|NLPID|IPv6 Address|(?:IPv6 )?(?:TE )?Router ID|Topology|Auth\w*(?: mode)?) ?: .*
(?:\[\d\]|BW\[\d\] |TE class \d): .*(?:bps|/sec\)?)
(?:SRv6|End(?:\.X)? SID|Flex.[Aa]lgo|SR (?:Local|Alg)|Node.MSD|Unknown).*
"""

_CISCO = r"""
IS-IS <instance:word> \(Level-<level:n>\) Link State Database<owes_total=>
Tag <instance:word>:
Total (?:Level-\d )?LSP count: <total:n>.*
Metric: <metric:n> (?:MT \(<topology:text>\) )?IS(?:-Extended|<narrow=>) <neighbour:id>
Metric: <metric:n> IS(?:-Extended)? \(<topology:text>\) <neighbour:id>
Metric: <metric:n> IP(?:-Extended)?(?:-External)?(?:-Interarea<down=>)? <network:ip>/<length:n>
Metric: \d+ (?:MT \(.*\) )?(?:IP|ES).*<other=>
Physical (?:LINK )?BW: <kilobits:real> kbits/sec
Link Average Delay: <delay:n> .*
Link Min/Max Delay: <least_delay:n> ?/.*
Uni Link Delay\(Avg\.\).* Value:<delay:n>
Uni Link Delay\(Min/Max\).* Min:<least_delay:n> .*
(?:LAN-)?ADJ-SID: <flags:text> weight:\d+ Adjacency-sid: ?<adjacency_sid:n>.*
(?:Lan )?Adjacency SID(?: Value)?: ?<adjacency_sid:n>,? <flags:text>(?:,? Weight:.*)?
(?:Admin\. Weight|(?:Ext\w* )?Affinity|Ext Admin Group|Reservable .*|Global Pool BW .*|Link Delay .*|Uni Link .*|Flags):.*
(?:Prefix-attr|Prefix Attribute Flags|Source Router ID|(?:Route )?Admin\.? Tag|MT|MSD|SID Structure|Block Length):.*
(?:Segment Routing (?:Algorithms|Local)|Algorithm: |Label Imposition: |(?:Link|Node) Maximum SID|IPv6 \(0x|0x|M:\d).*
"""

_NXOS = r"""
IS-IS Process: <instance:word> LSP database VRF: <vrf:word>
Instance : 0x.*<unfinished=>
Digest Offset : .*<finished=>
(?:Extended IS|Mt\w* IS<ipv6=>|IS<narrow=>) : <neighbour:id> Metric : <metric:n>
<neighbour:id> Metric : <metric:n><continued=>
(?:Extended IP : )?<network:ip>/<length:n> Metric : <metric:n> \((?:U|D<down=>).*\)
(?:MT-IPv6 Prefx|MT TopoId|TopoId|<:ip6>/\d+ Metric) ?:.*<other=>
"""

_FRR = rf"""
Area <instance:word>:
<total:n> LSPs?
(?:Extended|MT|IS<narrow=>) Reachability: <neighbour:id> \(Metric: <metric:n>\)(?: <topology:word>)?
(?:Extended )?IP Reachability: <network:ip>/<length:n> \(Metric: <metric:n>\)(?: Down<down=>)?
(?:MT )?IP(?:v6)? Reachability: .*<other=>
Maximum Bandwidth: <frr_octets:real> \(Bytes/sec\)
\w+ Average Link Delay: <delay:n> .*
\w+ Min/Max Link Delay: <least_delay:n> ?/.*
(?:Lan-)?Adjacency-SID: <adjacency_sid:n>, Weight: \d+, Flags: <flags:text>
(?:Protocols Supported|Subtlvs|(?:Sub-)+TLVs|Neighbor-ID|Traffic Engineering Metric|Administrative Group|MT Router Info|\d):.*
(?:Maximum Reservable|Unreserved|Unidirectional \w+) Bandwidth:.*
(?:[12*] ?)*(?={_SYSTEM}\b)<system:text>\*? <system_host:word>
(?:vrf :|Level System ID) .*
"""

_ARISTA = rf"""
IS-IS Instance: <instance:word> VRF: <vrf:word>
(?:[HU]{{1,2}} )?{_LSP} <serial:n> \d+ <hold:n>(?: \d+)? L\d(?: <own_system:id>-<:hex>)? <[ ]?<bits:text>>
IS Neighbor ?(?:\(<topology:text>\))?: <neighbour:id> Metric: <metric:n>
Reachability : <network:ip>/<length:n> Metric: <metric:n> Type: \d (?:Up|Down<down=>)
Reachability ?(?:\(.*\))?: .*<other=>
Interface address: (?:<address:ip>|<:ip6>)
TE IPv4 router ID: <router_id:ip>
Router Capabilities: Router Id: <router_id:ip> .*<other=>
IPv4 Neighbor Address: <remote:ip>
Maximum link BW: <rate:text>
SRGB Base: <srgb:n> Range: <srgb_size:n>
SR Prefix-SID: <sid:n> Flags: \[<flags:text>\] Algorithm: <algorithm:word>
(?:LAN-)?Adj-sid: <adjacency_sid:n> flags: \[<flags:text>\] .*
(?:Legend:|[HU] - |LSP (?:generation|received)|Time remaining|Remaining lifetime|Area leader|TE default|Maximum (?:res|SID)).*
(?:Unreserved BW|SR Capability|SRLB Base|Algorithms?|Base MPLS .*|Application Specific .*|Standard applications):.*
"""

_HUAWEI = r"""
Database information for ISIS\(<instance:word>\)
Level-<level:n> Link State Database
Total LSP\(s\): <total:n>
HOST NAME <host:word>
INTF ADDR <address:ip>
Router (?:ID|Cap) <router_id:ip>(?: .*)?<other=>
(?:\+|<narrow=>)NBR ID <neighbour:id> COST: <metric:n><repeats=>
\+?IP-(?:Extended|Internal|External)(?:\*<down=>)? <network:ip> <mask:ip> COST: <metric:n>
(?:\+MT|IPV6)\S* .*<other=>
(?:Lan-)?Adj-Sid <adjacency_sid:n> <flags:text> Weight: .*
Prefix-Sid <sid:n> Algorithm: <algorithm:n> Flag: <flags:text>
Segment Routing Cap .* SRGB Base: <srgb:n> Range: <srgb_size:n>
(?:SOURCE|NLPID|AREA ADDR|INTF ADDR V6|Topology|Extended Reach Attr|Segment Routing (?:IPv6|MSD)|Lan-SRv6-X-Sid) .*
(?:\*\(In TLV\)|ATT-Attached|Function:|Block-Len:|Redistribute List).*
"""

_NOKIA = rf"""
(?:Rtr|Router) Base ISIS Instance <instance:n> Database.*
Displaying Level <level:n> database<owes_total=>
Level \(\d\) LSP Count : <total:n>
LSP ID : {_LSP} Level : L<level:n>
Sequence : 0x<sequence:hex> Checksum : \S+ Lifetime : <hold:text>
Attributes: <bits:text> Max Area .*
SYS ID : <own_system:word> .*
IS-Hostname : <host:word>
I/F Address : <address:ip>
(?:TE IS Nbrs|MT IS Nbrs|TE IP Reach) :<list=><other=>
MT ID : <topology:n>(?: .*)?<list=><other=>
Nbr : <neighbour:id><continued=>
Default Metric : <metric:n>
Control Info: (?:D<down=>)?[ S]*, prefLen <length:n>
Prefix : <network:ip>
(?:(?:MT )?IPv6 Reach\.? ?:|Prefix : <:ip6>|Metric: \().*<other=>
IF Addr : <local:ip>
Nbr IP : <remote:ip>
LclId : <index:n>
RmtId : <far_index:n>
MaxLink BW: <kilobits:real> kbps
Delay Min : <least_delay:n> Max .*
SRGB Base:<srgb:n>, Range:<srgb_size:n>
Prefix-SID Index:<sid:n>, Algo:<algorithm:n>, Flags:<flags:text>
(?:LAN-)?Adj-SID: Flags:<flags:text> Weight:\d+ Label:<adjacency_sid:n>
(?:Version|SysID Len|TLVs|Supp Protocols|Protocols|MT Topology|Area Addresses|Router ID(?= :$)|I/F Addresses(?: IPv6)?|Sub TLV(?: Len)?) ?:.*
(?:TE (?:Node Cap|Metric|APP LINK ATTR)|SR Cap|Resvble BW|Unresvd BW|Admin Grp|SABML-flag|End\.X-SID|Instance Id|ITID) ?:.*
(?:[\w/-]+ (?:Info|Flags) ?: +)?[\w/]{{1,5}} = .*
"""

# Nokia's heading comes before the line of column titles that others start with `LSP ID`.
ISIS = Spellings(_NOKIA, _COMMON, _CISCO, _NXOS, _FRR, _ARISTA, _HUAWEI)
