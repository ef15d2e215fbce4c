/** Azure reserves GPU, M and Lsv2 sizes only for scale sets that do not spread over fault domains. */
const SINGLE_FAULT_DOMAIN_SIZE = /^Standard_(N|M|L\d+s_v2$)/i;

/** A scale set may not have more fault domains than its reservation. */
export function faultDomainLimit(sku: string, zonal: boolean): [most: number, where: string] {
    if (zonal) return [1, "on a zonal reservation"];
    if (SINGLE_FAULT_DOMAIN_SIZE.test(sku.trim())) return [1, "for a GPU, M or Lsv2 size on a reservation"];
    return [3, "on a regional reservation"];
}
