pub fn kernel() -> Result<regenmc::tune::FittedKernel<[f32; 2], f32>, ()> {
    Err(())
}
