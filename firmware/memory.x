/* Far less than QEMU's board has, so that the link fails if the firmware outgrows a small chip. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 160K
  RAM : ORIGIN = 0x20000000, LENGTH = 64K
}
