package io.merapi.bench.fairness;

final class UsageCheck {
    static double worstError(TenantCluster cluster) {
        return Double.NaN;
    }
}
