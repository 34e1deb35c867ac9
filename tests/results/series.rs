//! Autoregressive series from plain arithmetic, so that Python makes the same bits.

/// Uniform draws on (−½, ½), from a seed.
pub struct Uniforms(pub u64);

impl Uniforms {
    pub fn draw(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64 - 0.5
    }

    /// A series that starts from 0 and has autocorrelation `memory` at lag 1.
    pub fn series(&mut self, memory: f64, length: usize) -> Vec<f64> {
        let mut x = 0.0;
        let step = |_| {
            x = memory * x + self.draw();
            x
        };
        (0..length).map(step).collect()
    }

    /// A chain of whole tours, in each of which one value x in (0, 1) is held 1/(1 − 0.95x) steps
    /// on average. Its distribution function is ln(1 − 0.95x)/ln(0.05).
    pub fn tours(&mut self, tours: usize) -> Vec<f64> {
        let mut chain = Vec::new();
        for _ in 0..tours {
            let x = self.draw() + 0.5;
            chain.push(x);
            while self.draw() + 0.5 < 0.95 * x {
                chain.push(x);
            }
        }
        chain
    }
}
