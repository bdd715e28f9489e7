"""A Mitsuba BSDF that returns what its rough conductors and dielectrics lose, in cosine lobes as bitray does.

The loss is estimated from one of Mitsuba's own visible microfacets, so it owes nothing to bitray's fit.
"""

from functools import cache

import drjit as dr
import mitsuba as mi

NAME = "multiple_scattering"

# The chance of sampling the cosine lobes.
COSINE_SHARE = 0.25


@cache
def register() -> None:
    """Mitsuba's classes exist only once a variant is set."""

    class MultipleScattering(mi.BSDF):  # type: ignore[misc]
        """`single` is the microfacet BSDF. An `eta` of 0 means a metal."""

        def __init__(self, properties: mi.Properties) -> None:
            super().__init__(properties)
            self.single, self.eta = properties["single"], properties["eta"]
            self.color = mi.Color3f(properties["color"])
            alphas = properties["alpha_u"], properties["alpha_v"]
            self.facets = mi.MicrofacetDistribution(mi.MicrofacetType.GGX, *alphas, True)
            self.m_flags = self.single.flags()
            self.m_components = [self.m_flags]

        def lost(self, si: mi.SurfaceInteraction3f, is_transmitted: mi.Bool) -> mi.Color3f:
            """The albedo of the cosine lobe on one side."""
            keys = (dr.reinterpret_array(mi.UInt32, value) for value in (si.wi.x, si.p.y))
            random = mi.Point2f([mi.Float(word >> 8) / 2**24 for word in mi.sample_tea_32(*keys)])
            facet = self.facets.sample(dr.mulsign(si.wi, si.wi.z), random)[0]
            unmirrored = 1 - self.facets.smith_g1(mi.reflect(si.wi, facet), facet)
            if not self.eta:
                return dr.select(is_transmitted, 0, self.color**2 * unmirrored)
            fresnel, cosine, _, ratio = mi.fresnel(dr.dot(si.wi, facet), mi.Float(self.eta))
            unrefracted = 1 - self.facets.smith_g1(mi.refract(si.wi, facet, cosine, ratio), facet)
            transmitted = self.color * (1 - fresnel) * unrefracted * ratio**2
            return dr.select(is_transmitted, transmitted, mi.Color3f(fresnel * unmirrored))

        def eval_pdf(
            self, context: mi.BSDFContext, si: mi.SurfaceInteraction3f, wo: mi.Vector3f, active: mi.Bool
        ) -> tuple[mi.Color3f, mi.Float]:
            value, pdf = self.single.eval_pdf(context, si, wo, active)
            is_transmitted, lambert = si.wi.z * wo.z < 0, dr.abs(wo.z) * dr.inv_pi
            side = 0.5 if self.eta else dr.select(is_transmitted, 0.0, 1.0)
            return value + self.lost(si, is_transmitted) * lambert, dr.lerp(pdf, side * lambert, COSINE_SHARE)

        def eval(
            self, context: mi.BSDFContext, si: mi.SurfaceInteraction3f, wo: mi.Vector3f, active: mi.Bool
        ) -> mi.Color3f:
            return self.eval_pdf(context, si, wo, active)[0]

        def pdf(
            self, context: mi.BSDFContext, si: mi.SurfaceInteraction3f, wo: mi.Vector3f, active: mi.Bool
        ) -> mi.Float:
            return self.eval_pdf(context, si, wo, active)[1]

        def sample(
            self,
            context: mi.BSDFContext,
            si: mi.SurfaceInteraction3f,
            lobe: mi.Float,
            point: mi.Point2f,
            active: mi.Bool,
        ) -> tuple[mi.BSDFSample3f, mi.Color3f]:
            is_cosine, rest = lobe < COSINE_SHARE, (lobe - COSINE_SHARE) / (1 - COSINE_SHARE)
            sample, weight = self.single.sample(context, si, rest, point, active)
            side = dr.select(lobe < COSINE_SHARE / 2, -1.0, 1.0) if self.eta else 1.0
            sample.wo = dr.select(is_cosine, mi.warp.square_to_cosine_hemisphere(point) * side, sample.wo)
            sample.eta = dr.select(is_cosine, 1.0, sample.eta)
            value, sample.pdf = self.eval_pdf(context, si, sample.wo, active)
            is_valid = (is_cosine | (dr.max(weight) > 0)) & (sample.pdf > 0)
            return sample, dr.select(is_valid, value / sample.pdf, 0)

    mi.register_bsdf(NAME, MultipleScattering)
