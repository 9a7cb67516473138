"""The encodings of the Power ISA 3.1. Capstone 5 lacks the quadword and the prefixed instructions."""

from collections.abc import Iterator
from typing import NamedTuple


class Encoding(NamedTuple):
    name: str
    #: The instruction with zeros in its operands.
    bits: int
    #: The names of its operands' fields, as ``decode`` knows them.
    operands: tuple[str, ...]


def _primary(operands: str, **opcodes: int) -> Iterator[Encoding]:
    for name, opcode in opcodes.items():
        yield Encoding(name.replace("_", "."), opcode << 26, tuple(operands.split()))


def _extended(opcode: int, operands: str, shift: int = 1, rest: int = 0, **codes: int) -> Iterator[Encoding]:
    """``shift`` places the extended opcode, and ``rest`` has any other bits that are set."""
    for name, code in codes.items():
        yield Encoding(name.replace("_", "."), opcode << 26 | code << shift | rest, tuple(operands.split()))


def _recording(*groups: Iterator[Encoding], bit: int = 1) -> Iterator[Encoding]:
    """Each also in the form that sets a condition field."""
    for group in groups:
        for name, bits, operands in group:
            yield from (Encoding(name, bits, operands), Encoding(f"{name}.", bits | bit, operands))


def _sized(operands: str, sizes: str = "bhwd", **codes: int) -> Iterator[Encoding]:
    """Vector instructions with an ``X`` for the size of a lane. Each size is 64 after the one before."""
    for name, code in codes.items():
        sized = {name.replace("X", size): code + 64 * index for index, size in enumerate(sizes)}
        yield from _extended(4, operands, 0, 0, **sized)


def _shaped(operands: str, shift: int, **codes: int) -> Iterator[Encoding]:
    """VSX arithmetic on scalars and vectors, of singles and doubles. Each is 32 after the one before."""
    for name, code in codes.items():
        shapes = (f"x{shape}{name}{size}p" for shape in "sv" for size in "sd")
        yield from _extended(60, operands, shift, 0, **{text: code + 32 * n for n, text in enumerate(shapes)})


def _double_and_single(operands: str, **codes: int) -> Iterator[Encoding]:
    yield from _extended(63, operands, 1, 0, **codes)
    yield from _extended(59, operands, 1, 0, **{f"{name}s": code for name, code in codes.items()})


#: No processor has this opcode. ``relocations`` makes it, to put a nearby address in the link register.
SETS_LINK = 5
_DOUBLEWORD = 1 << 21
# fmt: off
ENCODINGS = (
    *_primary("RT RA SI", mulli=7, subfic=8, addic=12, addic_=13, addi=14, addis=15),
    *_primary("RT SI", li=14, lis=15),
    *_primary("RA RT UI", ori=24, oris=25, xori=26, xoris=27, andi_=28, andis_=29),
    *_primary("", nop=24),
    *_primary("TO RA SI", tdi=2, twi=3),
    *_extended(31, "TO RA RB", tw=4, td=68),
    *_extended(11, "BF RA SI", 0, cmpwi=0, cmpdi=_DOUBLEWORD),
    *_extended(10, "BF RA UI", 0, cmplwi=0, cmpldi=_DOUBLEWORD),
    *_extended(31, "BF RA RB", cmpw=0, cmplw=32),
    *_extended(31, "BF RA RB", rest=_DOUBLEWORD, cmpd=0, cmpld=32),
    *_recording(
        _extended(31, "RT RA RB", add=266, subf=40, addc=10, subfc=8, adde=138, subfe=136),
        _extended(31, "RT RA RB", mullw=235, mulld=233, mulhw=75, mulhwu=11, mulhd=73, mulhdu=9),
        _extended(31, "RT RA RB", divw=491, divwu=459, divd=489, divdu=457),
        _extended(31, "RT RA", neg=104, addze=202, addme=234, subfze=200, subfme=232),
        _extended(31, "RA RT RB", 1, 0, **{"and": 28, "or": 444}),
        _extended(31, "RA RT RB", xor=316, nand=476, nor=124, eqv=284, andc=60, orc=412),
        _extended(31, "RA RT RB", slw=24, srw=536, sraw=792, sld=27, srd=539, srad=794),
        _extended(31, "RA RT", extsb=954, extsh=922, extsw=986, cntlzw=26, cntlzd=58, cnttzw=538, cnttzd=570),
        _extended(31, "RA RT SH", srawi=824),
        _extended(31, "RA RT SH6", 2, sradi=413, extswsli=445),
        _primary("RA RT SH MB ME", rlwimi=20, rlwinm=21),
        _primary("RA RT RB MB ME", rlwnm=23),
        _extended(30, "RA RT SH6 MB6", 2, rldicl=0, rldicr=1, rldic=2, rldimi=3),
        _extended(30, "RA RT RB MB6", rldcl=8, rldcr=9),
    ),
    *_extended(31, "RT RA RB", modsw=779, moduw=267, modsd=777, modud=265),
    *_extended(4, "RT RA RB RC", 0, maddhd=48, maddhdu=49, maddld=51),
    *_extended(31, "RA RT", popcntb=122, popcntw=378, popcntd=506, brh=219, brw=155, brd=187),
    *_extended(31, "RA RT RB", cmpb=508),
    # The condition register, and the special ones.
    *_extended(19, "BT BA BB", crand=257, cror=449, crxor=193, crnand=225, crnor=33, creqv=289),
    *_extended(19, "BT BA BB", crandc=129, crorc=417),
    *_extended(19, "BF BFA", mcrf=0),
    *_extended(31, "RT RA0 RB BC", isel=15),
    *_extended(31, "RT BFA", setb=128),
    *_extended(31, "RT BA", setbc=384, setbcr=416, setnbc=448, setnbcr=480),
    *_extended(31, "RT", mfcr=19),
    *_extended(31, "FXM RT", mtcrf=144),
    *_extended(31, "RT FXM", rest=1 << 20, mfocrf=19),
    *_extended(31, "FXM RT", rest=1 << 20, mtocrf=144),
    *_extended(31, "RT", rest=8 << 16, mflr=339, mtlr=467),
    *_extended(31, "RT", rest=9 << 16, mfctr=339, mtctr=467),
    # Loads, stores and barriers.
    *_primary("RT D", lwz=32, lwzu=33, lbz=34, lbzu=35, stw=36, stwu=37, stb=38, stbu=39),
    *_primary("RT D", lhz=40, lhzu=41, lha=42, lhau=43, sth=44, sthu=45),
    *_extended(58, "RT DS", 0, ld=0, ldu=1, lwa=2),
    *_extended(62, "RT DS", 0, std=0, stdu=1, stq=2),
    *_primary("RT DQ", lq=56),
    *_extended(31, "RT RA0 RB", lbzx=87, lbzux=119, lhzx=279, lhzux=311, lhax=343, lhaux=375, lwzx=23),
    *_extended(31, "RT RA0 RB", lwzux=55, lwax=341, lwaux=373, ldx=21, ldux=53, stbx=215, stbux=247),
    *_extended(31, "RT RA0 RB", sthx=407, sthux=439, stwx=151, stwux=183, stdx=149, stdux=181),
    *_extended(31, "RT RA0 RB", lhbrx=790, lwbrx=534, ldbrx=532, sthbrx=918, stwbrx=662, stdbrx=660),
    *_extended(31, "RT RA0 RB EH", lbarx=52, lharx=116, lwarx=20, ldarx=84, lqarx=276),
    *_extended(31, "RT RA0 RB", rest=1, stbcx_=694, sthcx_=726, stwcx_=150, stdcx_=214, stqcx_=182),
    *_extended(31, "", sync=598, eieio=854),
    *_extended(31, "", rest=1 << 21, lwsync=598),
    *_extended(19, "", isync=150),
    # Vector registers, which also hold integers that are spilled.
    *_primary("FT D", lfd=50, stfd=54),
    *_extended(31, "FT RA0 RB", lfdx=599, stfdx=727, lfiwax=855, lfiwzx=887, stfiwx=983),
    *_extended(63, "FT FB", fmr=72),
    *_extended(57, "VT DS", 0, lxsd=2),
    *_extended(61, "VT DS", 0, stxsd=2),
    *_extended(61, "XQ DQ", 0, lxv=1, stxv=5),
    *_extended(31, "VT RA0 RB", lvx=103, stvx=231, lvsl=6, lvsr=38),
    *_extended(31, "VT RA0 RB", lvebx=7, lvehx=39, lvewx=71, stvebx=135, stvehx=167, stvewx=199),
    *_extended(31, "XT RA0 RB", lxvx=268, stxvx=396, lxvd2x=844, stxvd2x=972, lxvw4x=780, stxvw4x=908),
    *_extended(31, "XT RA0 RB", lxvdsx=332, lxvwsx=364, lxsdx=588, stxsdx=716, lxsiwzx=12, lxsiwax=76),
    *_extended(31, "XT RA0 RB", stxsiwx=140, lxsibzx=781, lxsihzx=813, stxsibx=909, stxsihx=941),
    *_extended(31, "XT RA0 RB", lxvl=269, stxvl=397),
    *_extended(31, "XT RA", mtvsrd=179, mtvsrwa=211, mtvsrwz=243, mtvsrws=403),
    *_extended(31, "XT RA0 RB", mtvsrdd=435),
    *_extended(31, "RA XT", mfvsrd=51, mfvsrwz=115, mfvsrld=307),
    *_extended(60, "XT XA XB", 3, xxland=130, xxlandc=138, xxlor=146, xxlxor=154, xxlnor=162, xxlorc=170),
    *_extended(60, "XT XA XB", 3, xxlnand=178, xxleqv=186, xxmrghw=18, xxmrglw=50, xxperm=26, xxpermr=58),
    *_extended(60, "XT XA XB DM", 3, xxpermdi=10, xxsldwi=2),
    *_extended(60, "XT XA XB XC", 4, xxsel=3),
    *_extended(60, "XT XB UIM", 2, xxspltw=164, xxextractuw=165, xxinsertw=181),
    *_extended(60, "XT IMM8", xxspltib=360),
    *_extended(4, "VT VA VB", 0, vand=1028, vandc=1092, vor=1156, vxor=1220, vnor=1284),
    *_extended(4, "VT VA VB", 0, vmuluwm=137, vmulld=457),
    *_extended(4, "VT VA VB", 0, vpkuhum=14, vpkuwum=78, vpkudum=1102, vsld=1476, vsrd=1732),
    *_extended(4, "VT VA VB", 0, vadduqm=256, vsubuqm=1280, vmrgow=1676, vmrgew=1932),
    *_extended(4, "VT VA VB VC", 0, vmladduhm=34, vmsumubm=36, vmsumuhm=38, vsel=42, vperm=43, vpermr=59),
    *_extended(4, "VT VA VB SHB", 0, vsldoi=44),
    *_extended(4, "VT VB", 0, vupkhsb=526, vupkhsh=590, vupkhsw=1614, vupklsb=654, vupklsh=718, vupklsw=1742),
    *_extended(4, "VT VB", 16, 1538, vnegw=6, vnegd=7, vextsb2w=16, vextsh2w=17),
    *_extended(4, "VT VB", 16, 1538, vextsb2d=24, vextsh2d=25, vextsw2d=26, vextsd2q=27),
    *_sized("VT VA VB", vadduXm=0, vsubuXm=1024, vsraX=772, vmaxuX=2, vmaxsX=258, vminuX=514, vminsX=770),
    *_sized("VT VA VB", vrlX=4),
    *_extended(4, "VT VA VB", 0, vsl=452, vsr=708, vslo=1036, vsro=1100, veqv=1668, vnand=1412, vorc=1348),
    *_sized("VT VA VB", "bhw", vmulouX=8, vmulosX=264, vmuleuX=520, vmulesX=776),
    *_sized("VT VA VB", "bhw", vslX=260, vsrX=516, vmrghX=12, vmrglX=268),
    *_sized("VT VB UIM", "bhw", vspltX=524, vextractuX=525),
    *_sized("VT VB UIM", vinsertX=781),
    *_sized("VT SIM", "bhw", vspltisX=780),
    *_sized("RT RA VB", "bhw", vextuXlx=1549, vextuXrx=1805),
    *_recording(
        _sized("VT VA VB", "bhw", vcmpequX=6, vcmpneX=7, vcmpgtuX=518, vcmpgtsX=774),
        _extended(4, "VT VA VB", 0, vcmpequd=199, vcmpgtud=711, vcmpgtsd=967),
        bit=1 << 10,
    ),
)

BIG_ENDIAN_ENCODINGS = (*_primary("RT D", lmw=46, stmw=47),)

FLOAT_ENCODINGS = (
    *_primary("FT D", lfs=48, lfsu=49, lfdu=51, stfs=52, stfsu=53, stfdu=55),
    *_extended(31, "FT RA0 RB", lfsx=535, lfsux=567, lfdux=631, stfsx=663, stfsux=695, stfdux=759),
    *_extended(57, "VT DS", 0, lxssp=3),
    *_extended(61, "VT DS", 0, stxssp=3),
    *_extended(31, "XT RA0 RB", lxsspx=524, stxsspx=652),
    *_double_and_single("FT FA FB", fdiv=18, fsub=20, fadd=21),
    *_double_and_single("FT FA FC", fmul=25),
    *_double_and_single("FT FA FC FB", fmsub=28, fmadd=29, fnmsub=30, fnmadd=31),
    *_double_and_single("FT FB", fcfid=846, fcfidu=974),
    *_extended(63, "FT FA FC FB", fsel=23),
    *_extended(63, "FT FA FB", fcpsgn=8),
    *_extended(63, "FT FB", frsp=12, fneg=40, fabs=264, fnabs=136, friz=424),
    *_extended(63, "FT FB", fctiwz=15, fctiwuz=143, fctidz=815, fctiduz=943),
    *_extended(63, "BF FA FB", fcmpu=0, fcmpo=32),
    # FPSCR.
    *_extended(63, "FT", 16, 583 << 1, mffs=0, mffsce=1, mffsl=24),
    *_extended(63, "FT FB", 16, 583 << 1, mffscrn=22),
    *_extended(63, "FT RM", 16, 583 << 1, mffscrni=23),
    *_extended(63, "FLM FB", mtfsf=711),
    *_extended(63, "BT", mtfsb0=70, mtfsb1=38),
    # VSX.
    *_shaped("XT XA XB", 3, add=0, sub=8, mul=16, div=24, madda=1, maddm=9, msuba=17, msubm=25),
    *_shaped("XT XA XB", 3, nmadda=129, nmaddm=137, nmsuba=145, nmsubm=153),
    *_extended(60, "BF XA XB", 3, xscmpudp=35, xscmpodp=43),
    *_extended(60, "XT XA XB", 3, xscmpeqdp=3, xscmpgtdp=11, xscmpgedp=19, xsmaxcdp=128, xsmincdp=136),
    *_extended(60, "XT XA XB", 3, xvcmpeqsp=67, xvcmpgtsp=75, xvcmpgesp=83),
    *_extended(60, "XT XA XB", 3, xvcmpeqdp=99, xvcmpgtdp=107, xvcmpgedp=115),
    *_extended(60, "XT XA XB", 3, xsmaxdp=160, xsmindp=168, xscpsgndp=176, xvcpsgnsp=208, xvcpsgndp=240),
    *_extended(60, "XT XB", 2, xsabsdp=345, xsnabsdp=361, xsnegdp=377, xvabssp=409, xvnabssp=425),
    *_extended(60, "XT XB", 2, xvnegsp=441, xvabsdp=473, xvnabsdp=489, xvnegdp=505, xsrsp=281),
    *_extended(60, "XT XB", 2, xscvdpsp=265, xscvdpspn=267, xscvspdp=329, xscvspdpn=331),
    *_extended(60, "XT XB", 2, xscvdpuxws=72, xscvdpsxws=88, xscvdpuxds=328, xscvdpsxds=344),
    *_extended(60, "XT XB", 2, xscvuxdsp=296, xscvsxdsp=312, xscvuxddp=360, xscvsxddp=376),
    *_extended(60, "XT XB", 2, xvcvspuxws=136, xvcvspsxws=152, xvcvuxwsp=168, xvcvsxwsp=184),
    *_extended(60, "XT XB", 2, xvcvdpuxws=200, xvcvdpsxws=216, xvcvuxwdp=232, xvcvsxwdp=248),
    *_extended(60, "XT XB", 2, xvcvspuxds=392, xvcvspsxds=408, xvcvuxdsp=424, xvcvsxdsp=440, xvcvdpsp=393),
    *_extended(60, "XT XB", 2, xvcvdpuxds=456, xvcvdpsxds=472, xvcvuxddp=488, xvcvsxddp=504, xvcvspdp=457),
    *_extended(60, "XT XB", 2, xsrdpiz=89, xvrspiz=153, xvrdpiz=217),
    # Binary128.
    *_extended(63, "VT VA VB", xsaddqp=4, xsmulqp=36, xssubqp=516, xsdivqp=548, xscpsgnqp=100),
    *_extended(63, "VT VA VB", xsmaddqp=388, xsmsubqp=420, xsnmaddqp=452, xsnmsubqp=484),
    *_extended(63, "VT VA VB", xscmpeqqp=68, xscmpgeqp=196, xscmpgtqp=228, xsmaxcqp=676, xsmincqp=740),
    *_extended(63, "BF VA VB", xscmpuqp=644, xscmpoqp=132),
    *_extended(63, "VT VB", 16, 804 << 1, xsabsqp=0, xsnabsqp=8, xsnegqp=16),
    *_extended(63, "VT VB", 16, 836 << 1, xscvqpuqz=0, xscvqpuwz=1, xscvudqp=2, xscvuqqp=3, xscvqpudz=17),
    *_extended(63, "VT VB", 16, 836 << 1, xscvqpsqz=8, xscvqpswz=9, xscvsdqp=10, xscvsqqp=11, xscvqpsdz=25),
    *_extended(63, "VT VB", 16, 836 << 1, xscvqpdp=20, xscvdpqp=22),
    *_extended(63, "VT VB", 16, 836 << 1 | 1, xscvqpdpo=20),
)

#: What may follow a prefix with a 34-bit offset, by the prefix's type.
PREFIXED = {
    0: (
        *_primary("RT D", plwa=41, pld=57, pstd=61, plq=56, pstq=60),
        *_primary("VT D", plxsd=42, pstxsd=46, plxssp=43, pstxssp=47),
        *_primary("XP D", plxv=50, pstxv=54),
    ),
    2: (
        *_primary("RT D", pla=14, plwz=32, plbz=34, pstw=36, pstb=38, plhz=40, plha=42, psth=44),
        *_primary("FT D", plfd=50, pstfd=54, plfs=48, pstfs=52),
    ),
}
# fmt: on
